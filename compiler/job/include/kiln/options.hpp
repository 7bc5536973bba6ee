#pragma once

#include <kiln/source.hpp>

#include <optional>
#include <string>
#include <vector>

namespace kiln {

/// How a kernel is compiled. Every field is part of the cache key.
struct Options {
  /// The kernel's symbol in the image. Empty derives one from the functor.
  std::string name = {};
  /// 32 or 64. Zero takes the chip's own.
  unsigned wavefront_size = 0;
  /// On AMD, true always uses the hardware's float atomics, and false compare-and-swap. The default uses the
  /// hardware's wherever they cannot lose an update.
  std::optional<bool> unsafe_fp_atomics = {};
  /// Allows reassociation and approximate division, and assumes that no value is a NaN or infinite.
  bool fast_math = false;
  /// The most threads a block will have, so that registers can be budgeted for it. Zero sets no bound.
  unsigned max_threads = 0;
  /// The most registers a GPU thread may use. Zero sets no bound.
  unsigned max_registers = 0;
  bool bounds_checks = true;
  /// Inlines every call that is not recursive, whatever its size.
  bool always_inline = false;
  /// Such as `sm_90`, `gfx90a:xnack-` or `cpu`. Empty takes the device's own.
  std::string target = {};
  /// Keeps line tables in the image.
  bool debug = false;
  /// Sources that define functions which the kernel only declares.
  std::vector<Source> link = {};
  /// How much stack a thread's recursion may take. Past it, the kernel fails.
  unsigned stack_bytes = 8 << 10;
  /// The fewest threads a block will have. Zero sets no bound.
  unsigned min_threads = 0;
  /// For AMD, 5 or 6. Zero takes 5, which every ROCm loads, unless the target needs 6.
  unsigned code_object_version = 0;
  /// Makes faster variants for the values and shapes that the kernel keeps being launched with.
  bool specialize = true;

  bool operator==(const Options&) const = default;
};

} // namespace kiln

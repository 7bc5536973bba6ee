// The build options of NVRTC, hipRTC and OpenCL.
#pragma once

#include <kiln/source.hpp>

namespace kiln {

/// What is left of `SourceOptions::flags` for Kiln's compiler.
struct BuildFlags {
  /// Floats take the hardware's approximations. Unlike with `Options::fast_math`, infinities and NaNs stay.
  bool approximates = false;
  bool fuses = true;
  bool has_line_tables = false;
  unsigned max_registers = 0;

  /// Throws `CompileError` for one that is unknown.
  static BuildFlags parse(const std::vector<std::string>& flags);
};

/// A `#define` for each.
std::string defines_source(const std::vector<std::string>& defines);

/// Moves the flags for which `options` has members of its own to those. Throws `CompileError`.
void absorb_flags(SourceOptions& options);

} // namespace kiln

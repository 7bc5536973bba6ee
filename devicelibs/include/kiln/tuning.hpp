// Numbers that belong to a device. In a kernel they are compiled in; on the host they are the current
// device's.
#pragma once

#include <kiln/primitives.hpp>

namespace kiln {

enum class Limit : unsigned char {
  /// In a whole block, and then in each of its dimensions.
  block_threads,
  block_x,
  block_y,
  block_z,
  /// Blocks.
  grid_x,
  grid_y,
  grid_z,
  /// These two are for one block.
  shared_bytes,
  registers,
  l2_bytes,
  multiprocessors,
  multiprocessor_threads,
  wave_size,
  /// One or zero.
  has_f64
};

KILN_INLINE long limit(Limit which) { return kiln_limit(static_cast<int>(which)); }

/// What a tuning parameter is for, which gives it a default and bounds on each device.
enum class Tune : unsigned char {
  block_size,
  grid_size,
  tile,
  register_tile,
  threshold,
  shared_memory,
  cache,
  free
};

/// Declare one as `constexpr` at namespace scope, and read it with `*`.
struct Tunable {
  const char* name = "";
  Tune kind = Tune::free;
  /// Zero takes the default of its kind.
  long preferred = 0;

  KILN_INLINE long operator*() const { return kiln_tuned(name, static_cast<int>(kind), preferred); }
};

} // namespace kiln

#pragma once

#include <cstddef>
#include <cstdint>

namespace kiln {

/// Where an Array lives. The host may touch the last two through `span()`, while no kernel uses them.
enum class Memory : std::uint8_t {
  device,
  /// On the host, and at the same address for kernels.
  pinned,
  /// Wherever it was last used: the driver moves its pages.
  managed
};

/// In bytes, over all kinds of memory.
struct MemoryUse {
  /// By Arrays and globals, now and at the most.
  std::size_t current = 0;
  std::size_t peak = 0;
  /// Taken from the driver: those, their rounding, and what the pool keeps for reuse.
  std::size_t reserved = 0;
};

} // namespace kiln

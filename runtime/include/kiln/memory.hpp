#pragma once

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

} // namespace kiln

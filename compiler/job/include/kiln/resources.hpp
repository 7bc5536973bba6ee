// What a kernel takes from its device.
#pragma once

#include <cstdint>
#include <optional>

namespace kiln {

/// What a kernel needs from the runtime while it runs. It pays for none that it does not use.
struct Services {
  bool printf = false;
  bool heap = false;
  bool hostcall = false;

  bool operator==(const Services&) const = default;
};

struct Resources {
  /// For each thread. On AMD, the vector and accumulation registers.
  std::uint32_t registers = 0;
  /// For each wave, on AMD.
  std::uint32_t scalar_registers = 0;
  /// Static shared memory for each block, which AMD calls LDS.
  std::uint32_t shared_bytes = 0;
  /// Local memory for each thread.
  std::uint32_t scratch_bytes = 0;
  /// The share of the GPU's threads that the kernel can keep resident with its best block, from 0 to 1.
  /// For NVIDIA, only a driver can tell.
  std::optional<double> occupancy = {};

  bool operator==(const Resources&) const = default;
};

} // namespace kiln

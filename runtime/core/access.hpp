#pragma once

#include <kiln/kernel.hpp>

#include <kiln/stream.hpp>

namespace kiln::detail {

/// The runtime's way into the public handles.
struct Access {
  static Device handle(DeviceState& state) { return Device(state); }
  static DeviceState& state(const Device& device) { return *device.state_; }
  static StreamState& state(const Stream& stream) { return *stream.state_; }

  static Kernel kernel(std::shared_ptr<const BoundKernel> bound, bool cache_hit) {
    return {std::move(bound), cache_hit};
  }
};

} // namespace kiln::detail

#pragma once

#include <kiln/context.hpp>
#include <kiln/kernel.hpp>

namespace kiln::detail {

/// The runtime's way into the public handles.
struct Access {
  static Device handle(std::shared_ptr<DeviceState> state) { return Device(std::move(state)); }
  static DeviceState& state(const Device& device) { return *device.state_; }
  static StreamState& state(const Stream& stream) { return *stream.state_; }
  static DeviceList& state(const Context& context) { return *context.devices_; }

  static const BoundKernel& state(const Kernel& kernel) { return *kernel.bound_; }
  static Kernel kernel(std::shared_ptr<const BoundKernel> bound, bool cache_hit) {
    return {std::move(bound), cache_hit};
  }
};

} // namespace kiln::detail

#pragma once

#include <kiln/kernel.hpp>
#include <kiln/source.hpp>
#include <kiln/stream.hpp>

namespace kiln::detail {

/// The runtime's way into the public handles.
struct Access {
  static Device handle(DeviceState& state) { return Device(state); }
  static DeviceState& state(const Device& device) { return *device.state_; }
  static StreamState& state(const Stream& stream) { return *stream.state_; }
  static const SourceText& text(const Source& source) { return *source.text_; }
  static Kernel kernel(const CompiledKernel& compiled, std::shared_ptr<const void> functor, bool cache_hit) {
    return {compiled, std::move(functor), cache_hit};
  }
};

} // namespace kiln::detail

#pragma once

#include "core/device_memory.hpp"

#include <atomic>
#include <mutex>

namespace kiln::detail {

class DeviceState;

/// The memory behind `malloc` in kernels. The allocator itself is in the overlay.
class DeviceHeap {
public:
  explicit DeviceHeap(DeviceState& device);

  void reserve(std::size_t bytes);
  /// Of the `abi::Heap`, which the first call makes.
  void* address();
  std::size_t bytes_in_use();

private:
  DeviceState& device_;
  std::mutex mutex_;
  std::size_t pages_ = 0;
  DeviceMemory memory_;
  std::atomic<void*> address_ = nullptr;
};

} // namespace kiln::detail

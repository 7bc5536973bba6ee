#pragma once

#include <backends/backend.hpp>
#include <kiln/error.hpp>

#include <fmt/core.h>

#include <memory>

namespace kiln::detail {

struct ReleaseMemory {
  backend::Device* device = nullptr;
  Memory kind = Memory::device;

  void operator()(void* address) const { device->release(address, kind); }
};

/// The owner must see to it that no queued kernel still uses the memory.
using DeviceMemory = std::unique_ptr<void, ReleaseMemory>;

inline DeviceMemory allocate_memory(backend::Device& device, std::size_t bytes,
                                    Memory kind = Memory::device) {
  DeviceMemory memory(device.allocate(bytes, kind), {.device = &device, .kind = kind});
  if (!memory)
    throw OutOfMemory(fmt::format("cannot allocate {} bytes on {}, which has {} in all", bytes,
                                  device.description().id, device.description().memory_bytes));
  return memory;
}

} // namespace kiln::detail

#include "core/allocation.hpp"

#include "core/access.hpp"
#include "core/device.hpp"
#include "core/stream.hpp"

#include <kiln/array.hpp>

namespace kiln::detail {

void Allocation::order(StreamState& stream) const {
  // A stream that the application shares was ordered when the memory was handed out.
  if (stream.is_shared())
    return;
  const std::scoped_lock lock(ordering_);
  fence.hold_back(stream);
  is_fenced = !fence.is_passed();
  ordered_on = &stream;
}

void AllocationIndex::add(const Allocation& allocation) {
  const std::scoped_lock lock(mutex_);
  allocations_[allocation.address] = &allocation;
}

void AllocationIndex::remove(const Allocation& allocation) {
  const std::scoped_lock lock(mutex_);
  allocations_.erase(allocation.address);
}

std::shared_ptr<const Allocation> share(const Allocation& allocation) {
  for (std::size_t count = allocation.references; count != 0;)
    if (allocation.references.compare_exchange_weak(count, count + 1))
      return {&allocation, [](const Allocation* shared) { kiln_release(const_cast<Allocation*>(shared)); }};
  return nullptr;
}

Allocation* allocate(const Device& device, std::size_t count, std::size_t element_size, std::size_t alignment,
                     Memory memory) {
  refuse_misplaced_call();
  if (alignment > backend::memory_alignment)
    throw Error(fmt::format("an Array's elements can be aligned to at most {} bytes, not {}",
                            backend::memory_alignment, alignment));
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count, element_size, &bytes))
    throw OutOfMemory(fmt::format("cannot allocate {} elements of {} bytes", count, element_size));
  if (bytes == 0)
    return nullptr;
  Allocation& allocation = Access::state(device).pool().take(bytes, memory);
  allocation.owner = allocation.device.shared_from_this();
  return &allocation;
}

Allocation* adopt(const Device& device, void* address, std::size_t bytes, std::shared_ptr<const void> owner) {
  if (bytes == 0)
    return nullptr;
  DeviceState& state = Access::state(device);
  if (!address || !state.backend().adopt(address, bytes))
    throw Error(fmt::format("cannot adopt {}, which is no memory of {}", address, device.id()));
  auto* allocation = new Allocation(state, address, bytes, {});
  allocation->bytes = bytes;
  allocation->references = 1;
  allocation->owner = state.shared_from_this();
  allocation->attachment = std::move(owner);
  return allocation;
}

void* address_of(const Allocation* allocation) { return allocation ? allocation->address : nullptr; }

Device device_of(const Allocation* allocation) {
  return allocation ? allocation->device.handle() : Device::current();
}

Memory memory_of(const Allocation* allocation) { return allocation ? allocation->kind() : Memory::device; }

} // namespace kiln::detail

void kiln_retain(void* allocation) {
  if (allocation)
    static_cast<kiln::detail::Allocation*>(allocation)->references.fetch_add(1, std::memory_order_relaxed);
}

void kiln_release(void* allocation) {
  auto* owned = static_cast<kiln::detail::Allocation*>(allocation);
  if (!owned || --owned->references != 0 || kiln::detail::is_forked())
    return;
  const std::shared_ptr<kiln::detail::DeviceState> device = std::move(owned->owner);
  if (owned->attachment || !owned->memory)
    owned->device.wait_quietly();
  owned->attachment.reset();
  if (owned->memory) {
    owned->device.pool().give_back(*owned);
  } else {
    owned->device.backend().disown(owned->address);
    delete owned;
  }
}

void kiln_element_access() {
  throw kiln::Error("only a kernel can use an Array's elements or a Global's value; on the host, call "
                    "to_vector() or get()");
}

#include "core/allocation.hpp"

#include "core/access.hpp"
#include "core/device.hpp"
#include "core/stream.hpp"

#include <kiln/array.hpp>

namespace kiln::detail {
namespace {

/// Waits, so that every stream sees the result.
template <class Transfer> void transfer_now(const Allocation* allocation, Transfer transfer) {
  if (!allocation)
    return;
  backend::Queue& queue = allocation->device().default_stream().queue();
  transfer(queue);
  queue.wait();
}

} // namespace

Allocation::Allocation(DeviceState& device, std::size_t bytes, Memory kind)
    : device_(device), bytes_(bytes), memory_(allocate_memory(device.backend(), bytes, kind)) {
  device_.allocations().add(*this);
}

// A queued kernel on any stream may hold a Span or a pointer into the memory.
Allocation::~Allocation() {
  device_.wait_quietly();
  device_.host_functions().remove(address());
  device_.allocations().remove(*this);
}

void AllocationIndex::add(const Allocation& allocation) {
  const std::scoped_lock lock(mutex_);
  allocations_[allocation.address()] = &allocation;
}

void AllocationIndex::remove(const Allocation& allocation) {
  const std::scoped_lock lock(mutex_);
  allocations_.erase(allocation.address());
}

std::optional<Memory> AllocationIndex::kind_at(const void* address) const {
  const std::shared_lock lock(mutex_);
  const auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin())
    return std::nullopt;
  const Allocation& allocation = *std::prev(after)->second;
  const void* end = static_cast<const std::byte*>(allocation.address()) + allocation.bytes();
  return std::less()(address, end) ? std::optional(allocation.kind()) : std::nullopt;
}

Allocation* allocate(Device device, std::size_t count, std::size_t element_size, std::size_t alignment,
                     Memory memory) {
  refuse_in_host_function();
  if (alignment > backend::memory_alignment)
    throw Error(fmt::format("an Array's elements can be aligned to at most {} bytes, not {}",
                            backend::memory_alignment, alignment));
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count, element_size, &bytes))
    throw OutOfMemory(fmt::format("cannot allocate {} elements of {} bytes", count, element_size));
  return bytes == 0 ? nullptr : new Allocation(Access::state(device), bytes, memory);
}

void* address_of(const Allocation* allocation) { return allocation ? allocation->address() : nullptr; }

Device device_of(const Allocation* allocation) {
  return allocation ? Access::handle(allocation->device()) : Device::current();
}

Memory memory_of(const Allocation* allocation) { return allocation ? allocation->kind() : Memory::device; }

void fill_with_zeros(const Allocation* allocation) {
  transfer_now(allocation, [&](backend::Queue& queue) {
    queue.fill_with_zeros(allocation->address(), allocation->bytes());
  });
}

void copy_into(const Allocation* allocation, const void* source) {
  transfer_now(allocation, [&](backend::Queue& queue) {
    queue.copy(allocation->address(), source, allocation->bytes());
  });
}

void overwrite(const Allocation& allocation, const void* source) {
  allocation.device().synchronize(allocation.last_stream);
  copy_into(&allocation, source);
}

void copy_out_of(const Allocation* allocation, void* destination) {
  Access::state(device_of(allocation)).synchronize(allocation ? allocation->last_stream.load() : nullptr);
  transfer_now(allocation, [&](backend::Queue& queue) {
    queue.copy(destination, allocation->address(), allocation->bytes());
  });
}

} // namespace kiln::detail

void kiln_retain(void* allocation) {
  if (allocation)
    static_cast<kiln::detail::Allocation*>(allocation)->references.fetch_add(1, std::memory_order_relaxed);
}

void kiln_release(void* allocation) {
  auto* owned = static_cast<kiln::detail::Allocation*>(allocation);
  if (owned && --owned->references == 0)
    delete owned;
}

void kiln_element_access() {
  throw kiln::Error("only a kernel can use an Array's elements or a Global's value; on the host, call "
                    "to_vector() or get()");
}

#include "core/pool.hpp"

#include "core/device.hpp"
#include "core/stream.hpp"

#include <algorithm>
#include <bit>

namespace kiln::detail {
namespace {

/// Wastes at most an eighth, and at most the 2 MiB in which drivers map memory anyway.
std::size_t rounded(std::size_t bytes) {
  const std::size_t step =
      std::clamp<std::size_t>(std::bit_floor(bytes) / 8, backend::memory_alignment, 2 << 20);
  return std::max(bytes, (bytes + step - 1) / step * step);
}

} // namespace

std::unique_ptr<Allocation> Pool::reuse(Shelf& shelf, const StreamState& stream) {
  if (shelf.empty())
    return nullptr;
  // The host can touch other kinds at once, and no stream holds it back.
  const bool is_ordered = shelf.front().block->kind() == Memory::device && !device_.is_cpu();
  // With fewer than this, a new block is better than one stream waiting for another.
  constexpr std::size_t enough = 4;
  const bool takes_newest = shelf.back().block->fence.is_passed(is_ordered ? &stream : nullptr);
  Free& chosen = takes_newest ? shelf.back() : shelf.front();
  if (Fence& fence = chosen.block->fence;
      !takes_newest && !fence.poll() && (!is_ordered || shelf.size() < enough || fence.is_captured()))
    return nullptr;
  std::unique_ptr<Allocation> block = std::move(chosen.block);
  takes_newest ? shelf.pop_back() : shelf.pop_front();
  free_bytes_ -= block->capacity;
  return block;
}

void Pool::order_shared_streams(const Allocation& allocation) {
  if (device_.has_shared_streams)
    for (const std::shared_ptr<StreamState>& stream : device_.streams())
      if (stream->is_shared() && !stream->is_abandoned() && !stream->is_capturing())
        allocation.fence.hold_back(*stream);
}

Allocation& Pool::take(std::size_t bytes, Memory kind) {
  device_.backend().refuse_after_fault();
  const std::size_t capacity = rounded(bytes);
  const StreamState& stream = device_.default_stream();
  std::unique_lock lock(mutex_);
  const auto shelf = shelves_.find({kind, capacity});
  std::unique_ptr<Allocation> block = shelf == shelves_.end() ? nullptr : reuse(shelf->second, stream);
  if (!block) {
    lock.unlock();
    // Other code needs memory too, and the host's never runs out until it is too late.
    const bool is_hosts = kind != Memory::device || device_.is_cpu();
    trim(is_hosts ? std::size_t{1} << 30U : device_.description().memory_bytes / 4);
    DeviceMemory memory = allocate(capacity, kind);
    void* address = memory.get();
    block = std::make_unique<Allocation>(device_, address, capacity, std::move(memory));
    device_.context().allocations.add(*block);
    lock.lock();
    use_.reserved += capacity;
  }
  use_.current += bytes;
  use_.peak = std::max(use_.peak, use_.current);
  block->serial = ++clock_;
  lock.unlock();

  Allocation& allocation = *block.release();
  allocation.bytes = bytes;
  allocation.last_stream.store(nullptr, std::memory_order_relaxed);
  allocation.ordered_on.store(nullptr, std::memory_order_relaxed);
  const bool is_fenced = !allocation.fence.is_passed();
  allocation.is_fenced.store(is_fenced, std::memory_order_relaxed);
  try {
    if (is_fenced)
      order_shared_streams(allocation);
  } catch (const Error&) {
    give_back(allocation);
    throw;
  }
  allocation.references.store(1, std::memory_order_release);
  return allocation;
}

void Pool::give_back(Allocation& allocation) noexcept {
  // Any queued kernel may hold a Span or a pointer into the memory.
  device_.mark_work(allocation.fence);
  const std::scoped_lock lock(mutex_);
  use_.current -= allocation.bytes;
  free_bytes_ += allocation.capacity;
  shelves_[{allocation.kind(), allocation.capacity}].push_back(
      {.block = std::unique_ptr<Allocation>(&allocation), .time = ++clock_});
}

DeviceMemory Pool::allocate(std::size_t bytes, Memory kind) {
  // With a gap, a raw pointer cannot be taken for the end of a neighbour. A driver rounds the sizes between
  // these up to megabytes, where it would cost too much.
  const bool has_gap = bytes < (1U << 20U) || bytes >= (32U << 20U);
  if (void* address = device_.backend().allocate(bytes + (has_gap ? 1 : 0), kind))
    return {address, {.device = &device_.backend(), .kind = kind}};
  trim(0);
  return allocate_memory(device_.backend(), bytes, kind);
}

void Pool::trim(std::size_t bytes) noexcept {
  for (std::unique_lock lock(mutex_); free_bytes_ > bytes; lock.lock()) {
    std::erase_if(shelves_, [](const auto& shelf) { return shelf.second.empty(); });
    Shelf& oldest = std::ranges::min_element(shelves_, {}, [](const auto& shelf) {
                      return shelf.second.front().time;
                    })->second;
    std::unique_ptr<Allocation> block = std::move(oldest.front().block);
    oldest.pop_front();
    free_bytes_ -= block->capacity;
    use_.reserved -= block->capacity;
    lock.unlock();
    block->fence.wait();
    device_.context().allocations.remove(*block);
    block.reset();
  }
}

MemoryUse Pool::use() const {
  const std::scoped_lock lock(mutex_);
  return use_;
}

std::uint64_t Pool::last_serial() const {
  const std::scoped_lock lock(mutex_);
  return clock_;
}

} // namespace kiln::detail

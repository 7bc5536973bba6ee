#include "core/heap.hpp"

#include "core/device.hpp"
#include "core/stream.hpp"

#include <abi/heap.hpp>

#include <algorithm>
#include <numeric>

namespace kiln::detail {

using abi::Heap;

DeviceHeap::DeviceHeap(DeviceState& device)
    : device_(device),
      pages_(std::min(std::size_t{1} << 30U, device.description().memory_bytes / 16) / Heap::page_bytes) {}

void DeviceHeap::reserve(std::size_t bytes) {
  const backend::Description& device = device_.description();
  const std::scoped_lock lock(mutex_);
  if (memory_)
    throw Error(fmt::format(
        "the heap of {} is in use already; reserve it before the first kernel that allocates", device.id));
  if (bytes > device.memory_bytes)
    throw OutOfMemory(fmt::format("cannot reserve a heap of {} bytes on {}, which has {} in all", bytes,
                                  device.id, device.memory_bytes));
  pages_ = std::max<std::size_t>((bytes + Heap::page_bytes - 1) / Heap::page_bytes, 1);
}

void* DeviceHeap::address() {
  if (void* made = address_)
    return made;
  const std::scoped_lock lock(mutex_);
  if (memory_)
    return memory_.get();

  const std::size_t records = sizeof(Heap) + (pages_ * (1 + Heap::bitmap_words) * sizeof(std::uint32_t));
  std::size_t bytes = (pages_ + 1) * Heap::page_bytes;
  DeviceMemory memory = device_.pool().allocate(records + bytes, Memory::device);
  auto* const start = static_cast<std::byte*>(memory.get());
  auto* const states = reinterpret_cast<std::uint32_t*>(start + sizeof(Heap));
  void* data = start + records;
  Heap heap{.data = static_cast<std::byte*>(std::align(Heap::page_bytes, 1, data, bytes)),
            .states = states,
            .bitmaps = states + pages_,
            .pages = pages_,
            .cursors = {}};
  // Classes that started at one page would keep stepping over each other's.
  for (std::uint32_t size_class = 1; size_class < Heap::large_class; ++size_class)
    heap.cursors[size_class] =
        pages_ / 4 * size_class / Heap::large_class * (Heap::page_bytes / Heap::chunk_bytes(size_class));

  backend::Queue& queue = device_.default_stream().queue();
  queue.fill_with_zeros(start, records);
  queue.copy(start, &heap, sizeof heap);
  queue.wait();
  memory_ = std::move(memory);
  address_ = start;
  return start;
}

std::size_t DeviceHeap::bytes_in_use() {
  device_.synchronize();
  const auto* start = static_cast<const std::byte*>(address_.load());
  if (!start)
    return 0;
  std::vector<std::uint32_t> states(pages_);
  backend::Queue& queue = device_.default_stream().queue();
  queue.copy(states.data(), start + sizeof(Heap), states.size() * sizeof(std::uint32_t));
  queue.wait();
  return std::transform_reduce(
      states.begin(), states.end(), std::size_t{}, std::plus(), [](std::uint32_t state) {
        return (state & Heap::count_mask) * Heap::chunk_bytes(state >> Heap::class_shift);
      });
}

} // namespace kiln::detail

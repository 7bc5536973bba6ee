#pragma once

#include "core/device_memory.hpp"
#include "core/fence.hpp"

#include <atomic>
#include <map>
#include <mutex>
#include <shared_mutex>

namespace kiln::detail {

class DeviceState;

/// The memory behind an Array and its copies. The pool hands the same object out again and again.
class Allocation {
public:
  Allocation(DeviceState& on, void* start, std::size_t room, DeviceMemory owned)
      : device(on), address(start), capacity(room), memory(std::move(owned)) {}

  [[nodiscard]] Memory kind() const { return memory.get_deleter().kind; }

  /// Comes before any work on `stream` that touches the memory.
  void use_on(StreamState& stream) const {
    last_stream.store(&stream, std::memory_order_relaxed);
    if (is_fenced.load(std::memory_order_relaxed) && ordered_on.load(std::memory_order_acquire) != &stream)
        [[unlikely]]
      order(stream);
  }

  DeviceState& device;
  void* const address;
  const std::size_t capacity;
  /// Null for the application's memory.
  DeviceMemory memory;

  std::size_t bytes = 0;
  /// Zero in the pool.
  mutable std::atomic<std::size_t> references = 0;
  /// Rises with each allocation on the device.
  std::uint64_t serial = 0;
  /// Null for what the device itself holds.
  std::shared_ptr<DeviceState> owner;
  /// Must last until the kernels that use the memory have run.
  std::shared_ptr<const void> attachment;
  /// Whose failure a read-back must throw, whichever thread reads. Only compared, as it may be gone.
  mutable std::atomic<const StreamState*> last_stream = nullptr;

  /// The work that was queued when the memory was last freed, and a stream that comes after it.
  mutable Fence fence;
  mutable std::atomic<bool> is_fenced = false;
  mutable std::atomic<const StreamState*> ordered_on = nullptr;

private:
  void order(StreamState& stream) const;

  mutable std::mutex ordering_;
};

/// One context's allocations, by address.
class AllocationIndex {
public:
  void add(const Allocation& allocation);
  void remove(const Allocation& allocation);

  /// Calls `action` with the allocation that has `address`, which may be in the pool. False if there is none.
  template <class Action> bool visit(const void* address, Action action) const {
    const std::shared_lock lock(mutex_);
    const auto after = allocations_.upper_bound(address);
    if (after == allocations_.begin())
      return false;
    const Allocation& allocation = *std::prev(after)->second;
    if (!std::less()(static_cast<const std::byte*>(address),
                     static_cast<const std::byte*>(allocation.address) + allocation.capacity))
      return false;
    action(allocation);
    return true;
  }

  template <class Action> void visit_all(Action action) const {
    const std::shared_lock lock(mutex_);
    for (const auto& [address, allocation] : allocations_)
      action(*allocation);
  }

private:
  mutable std::shared_mutex mutex_;
  std::map<const void*, const Allocation*> allocations_;
};

/// Another reference, or null for one that is in the pool.
std::shared_ptr<const Allocation> share(const Allocation& allocation);

} // namespace kiln::detail

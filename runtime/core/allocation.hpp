#pragma once

#include "core/device_memory.hpp"

#include <atomic>
#include <map>
#include <shared_mutex>

namespace kiln::detail {

class DeviceState;
class StreamState;

/// The memory behind an Array and its copies.
class Allocation {
public:
  Allocation(DeviceState& device, std::size_t bytes, Memory kind = Memory::device);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  [[nodiscard]] DeviceState& device() const { return device_; }
  [[nodiscard]] void* address() const { return memory_.get(); }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] Memory kind() const { return memory_.get_deleter().kind; }

  std::atomic<std::size_t> references = 1;
  /// Whose failure a read-back must throw, whichever thread reads. Only compared, as it may be gone.
  std::atomic<const StreamState*> last_stream = nullptr;

private:
  DeviceState& device_;
  std::size_t bytes_;
  DeviceMemory memory_;
};

/// One device's allocations, by address.
class AllocationIndex {
public:
  void add(const Allocation& allocation);
  void remove(const Allocation& allocation);
  /// Empty for an address that is in none of them.
  [[nodiscard]] std::optional<Memory> kind_at(const void* address) const;

private:
  mutable std::shared_mutex mutex_;
  std::map<const void*, const Allocation*> allocations_;
};

/// Waits as `copy_out_of` does, and then copies in.
void overwrite(const Allocation& allocation, const void* source);

} // namespace kiln::detail

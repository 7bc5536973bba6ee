#pragma once

#include "core/device_memory.hpp"

#include <atomic>

namespace kiln::detail {

class DeviceState;
class StreamState;

/// The memory behind an Array and its copies.
class Allocation {
public:
  Allocation(DeviceState& device, std::size_t bytes);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  [[nodiscard]] DeviceState& device() const { return device_; }
  [[nodiscard]] void* address() const { return memory_.get(); }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  std::atomic<std::size_t> references = 1;
  /// Whose failure a read-back must throw, whichever thread reads. Only compared, as it may be gone.
  std::atomic<const StreamState*> last_stream = nullptr;

private:
  DeviceState& device_;
  std::size_t bytes_;
  DeviceMemory memory_;
};

/// Waits as `copy_out_of` does, and then copies in.
void overwrite(const Allocation& allocation, const void* source);

} // namespace kiln::detail

#pragma once

#include "core/allocation.hpp"

#include <deque>

namespace kiln::detail {

/// Keeps freed memory for reuse, and waits for no kernel to do so: a block's next user is ordered after the
/// work that was queued when it was freed. Each block is one allocation of the driver's, so it can be
/// exported.
class Pool {
public:
  explicit Pool(DeviceState& device) : device_(device) {}
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() { trim(0); }

  /// With one reference. Throws `OutOfMemory`.
  Allocation& take(std::size_t bytes, Memory kind);
  void give_back(Allocation& allocation) noexcept;
  /// From the driver, and outside the pool, which is emptied if that helps.
  DeviceMemory allocate(std::size_t bytes, Memory kind);
  /// Releases the blocks that have been free the longest, until at most `bytes` are.
  void trim(std::size_t bytes) noexcept;

  [[nodiscard]] MemoryUse use() const;
  [[nodiscard]] std::uint64_t last_serial() const;

private:
  struct Free {
    std::unique_ptr<Allocation> block;
    std::uint64_t time = 0;
  };
  using Shelf = std::deque<Free>;
  std::unique_ptr<Allocation> reuse(Shelf& shelf, const StreamState& stream);
  void order_shared_streams(const Allocation& allocation);

  DeviceState& device_;
  mutable std::mutex mutex_;
  std::map<std::pair<Memory, std::size_t>, Shelf> shelves_;
  MemoryUse use_;
  std::size_t free_bytes_ = 0;
  std::uint64_t clock_ = 0;
};

} // namespace kiln::detail

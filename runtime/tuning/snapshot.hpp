#pragma once

#include "core/allocation.hpp"

#include <kiln/span.hpp>

namespace kiln::detail {

/// While one lives, it copies to the host whatever this thread's launches are about to write.
class Snapshot {
public:
  explicit Snapshot(DeviceState& device);
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;
  ~Snapshot() { current = nullptr; }

  static Snapshot* active() { return current; }

  void add(const Allocation& allocation);
  /// For memory that is not from the pool.
  void add(Span<std::byte> bytes) { save(device_, bytes, nullptr); }
  /// For a kernel that may write anywhere.
  void add_all();
  /// Throws `Error` for a pointer whose extent is not known, and keeps that as the `refusal`.
  [[noreturn]] void refuse(const std::string& pointer);
  [[nodiscard]] const std::string& refusal() const { return refusal_; }

  void restore();

private:
  struct Saved {
    DeviceState* device;
    Span<std::byte> place;
    std::vector<std::byte> bytes;
    std::shared_ptr<const Allocation> kept;
  };
  void save(DeviceState& device, Span<std::byte> place, std::shared_ptr<const Allocation> kept);

  static inline thread_local Snapshot* current = nullptr;
  DeviceState& device_;
  std::uint64_t last_serial_;
  std::vector<Saved> saved_;
  std::string refusal_;
};

} // namespace kiln::detail

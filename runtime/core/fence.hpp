#pragma once

#include <backends/backend.hpp>

namespace kiln::detail {

class StreamState;

/// Points in some of a device's streams. Making and testing one calls no driver.
class Fence {
public:
  void clear() { marks_.clear(); }
  void add(const std::shared_ptr<StreamState>& stream, std::uint64_t serial) {
    marks_.push_back({.stream = stream, .serial = serial, .event = {}});
  }

  /// Whether all are known to have been passed, but for any in `ignored`.
  bool is_passed(const StreamState* ignored = nullptr);
  /// Asks the driver too.
  bool poll();
  /// Whether the application is capturing one of the streams, so that nothing can wait for it.
  [[nodiscard]] bool is_captured() const;
  /// Makes what is queued on `stream` from now on wait for all of them.
  void hold_back(StreamState& stream);
  void wait();

private:
  struct Mark {
    std::weak_ptr<StreamState> stream;
    std::uint64_t serial = 0;
    /// Recorded only when another stream has to follow.
    std::unique_ptr<backend::Event> event;
  };
  std::vector<Mark> marks_;
};

} // namespace kiln::detail

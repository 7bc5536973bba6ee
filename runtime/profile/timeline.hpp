#pragma once

#include "profile/trace.hpp"

#include <backends/backend.hpp>

#include <deque>
#include <functional>

namespace kiln::detail {

class DeviceState;
class StreamState;

/// Times one device's work with events, and adds it to the trace once it has run. It waits for none of it.
class Timeline {
public:
  explicit Timeline(DeviceState& device) : device_(device) {}

  /// `work` queues something on `stream`, which the caller holds.
  void time(StreamState& stream, Activity activity, const std::function<void()>& work);
  /// This one does wait.
  void flush() noexcept;

private:
  /// An event whose time in the trace is known.
  struct Anchor {
    std::unique_ptr<backend::Event> event;
    double time = 0;
  };
  struct Pending {
    Activity activity;
    std::string track;
    std::shared_ptr<const Anchor> anchor;
    std::unique_ptr<backend::Event> start;
    std::unique_ptr<backend::Event> end;
  };
  std::shared_ptr<const Anchor> anchor();
  void report_oldest();

  DeviceState& device_;
  std::once_flag starts_;
  std::mutex mutex_;
  std::unique_ptr<backend::Queue> idle_queue_;
  std::shared_ptr<const Anchor> anchor_;
  std::deque<Pending> pending_;
};

} // namespace kiln::detail

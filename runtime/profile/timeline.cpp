#include "profile/timeline.hpp"

#include "core/device.hpp"
#include "core/stream.hpp"

#include <cstdlib>

namespace kiln::detail {
namespace {

/// The global context is never destroyed. A handler that is added once a driver has started runs before the
/// driver's own.
void flush_at_exit(DeviceState& device) {
  static std::mutex mutex;
  static auto* const devices = new std::vector<std::weak_ptr<DeviceState>>;

  const std::scoped_lock lock(mutex);
  std::erase_if(*devices, [](const std::weak_ptr<DeviceState>& other) { return other.expired(); });
  devices->push_back(device.weak_from_this());
  std::ignore = std::atexit([] {
    if (is_forked())
      return;
    const std::scoped_lock at_exit(mutex);
    for (const std::weak_ptr<DeviceState>& listed : std::exchange(*devices, {}))
      if (const std::shared_ptr<DeviceState> alive = listed.lock())
        alive->timeline().flush();
  });
}

} // namespace

// Events tell the time between them in a float, so a new anchor is needed now and then.
std::shared_ptr<const Timeline::Anchor> Timeline::anchor() {
  constexpr double lifetime = 1000;
  const Trace& trace =
      *device_.context().trace; // NOLINT(bugprone-unchecked-optional-access): only a trace times
  const std::scoped_lock lock(mutex_);
  if (!anchor_ || trace.milliseconds() > anchor_->time + lifetime) {
    std::unique_ptr<backend::Event> event = idle_queue_->record();
    event->wait();
    anchor_ = std::make_shared<const Anchor>(std::move(event), trace.milliseconds());
  }
  return anchor_;
}

void Timeline::time(StreamState& stream, Activity activity, const std::function<void()>& work) {
  std::call_once(starts_, [this] {
    idle_queue_ = device_.backend().create_queue();
    flush_at_exit(device_);
  });
  Pending timed{.activity = std::move(activity),
                .track =
                    fmt::format("{} stream {}", device_.description().id, static_cast<const void*>(&stream)),
                .anchor = anchor(),
                .start = stream.queue().record(),
                .end = {}};
  work();
  timed.end = stream.queue().record();
  const std::scoped_lock lock(mutex_);
  pending_.push_back(std::move(timed));
  while (!pending_.empty() && pending_.front().end->is_reached())
    report_oldest();
}

void Timeline::report_oldest() {
  const Pending oldest = std::move(pending_.front());
  pending_.pop_front();
  oldest.end->wait();
  if (std::optional<Trace>& trace = device_.context().trace)
    trace->add(oldest.activity, oldest.track,
               oldest.anchor->time + oldest.start->milliseconds_since(*oldest.anchor->event),
               oldest.end->milliseconds_since(*oldest.start));
}

void Timeline::flush() noexcept {
  const std::scoped_lock lock(mutex_);
  try {
    while (!pending_.empty())
      report_oldest();
  } catch (const std::exception&) {
    // The device has faulted, and the rest never ran.
    pending_.clear();
  }
}

} // namespace kiln::detail

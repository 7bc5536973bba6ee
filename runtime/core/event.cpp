#include "core/access.hpp"
#include "core/device.hpp"
#include "core/device_choice.hpp"
#include "core/stream.hpp"

namespace kiln {
namespace detail {

struct EventState {
  explicit EventState(StreamState& in)
      : device(in.device().shared_from_this()), stream(in.weak_from_this()), event(in.record_event()) {}

  std::shared_ptr<DeviceState> device;
  std::weak_ptr<StreamState> stream;
  std::unique_ptr<backend::Event> event;
};

} // namespace detail

Event::Event() : state_(std::make_shared<detail::EventState>(detail::current_device().default_stream())) {}

Event::Event(const Stream& stream)
    : state_(std::make_shared<detail::EventState>(detail::Access::state(stream))) {}

bool Event::is_reached() const {
  detail::refuse_misplaced_call();
  return state_->event->is_reached();
}

void Event::synchronize() const {
  detail::refuse_misplaced_call();
  state_->event->wait();
  if (const std::shared_ptr<detail::StreamState> stream = state_->stream.lock())
    stream->throw_failure();
}

double Event::milliseconds_since(const Event& earlier) const {
  if (earlier.state_->device != state_->device)
    throw Error(fmt::format("cannot time from an event on {} to one on {}",
                            earlier.state_->device->description().id, state_->device->description().id));
  earlier.synchronize();
  synchronize();
  return state_->event->milliseconds_since(*earlier.state_->event);
}

void Stream::wait_for(const Event& event) const {
  detail::refuse_misplaced_call();
  if (event.state_->device.get() == &state_->device())
    state_->queue().follow(*event.state_->event);
  else
    event.synchronize();
}

} // namespace kiln

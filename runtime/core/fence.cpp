#include "core/fence.hpp"

#include "core/stream.hpp"

#include <algorithm>

namespace kiln::detail {

bool Fence::is_passed(const StreamState* ignored) {
  bool is_passed = true;
  std::erase_if(marks_, [&](const Mark& mark) {
    const std::shared_ptr<StreamState> stream = mark.stream.lock();
    const bool has_finished = !stream || stream->has_finished(mark.serial);
    is_passed &= has_finished || stream.get() == ignored;
    return has_finished;
  });
  return is_passed;
}

bool Fence::poll() {
  for (const Mark& mark : marks_)
    if (const std::shared_ptr<StreamState> stream = mark.stream.lock())
      stream->poll();
  return is_passed();
}

bool Fence::is_captured() const {
  return std::ranges::any_of(marks_, [](const Mark& mark) {
    const std::shared_ptr<StreamState> stream = mark.stream.lock();
    return stream && stream->is_capturing();
  });
}

void Fence::hold_back(StreamState& stream) {
  std::erase_if(marks_, [](const Mark& mark) { return mark.event && mark.event->is_reached(); });
  for (Mark& mark : marks_) {
    const std::shared_ptr<StreamState> other = mark.stream.lock();
    if (!other || other.get() == &stream || other->has_finished(mark.serial) || other->is_capturing())
      continue;
    if (!mark.event)
      mark.event = other->record_event();
    stream.queue().follow(*mark.event);
  }
}

void Fence::wait() {
  for (const Mark& mark : marks_)
    if (const std::shared_ptr<StreamState> stream = mark.stream.lock();
        stream && !stream->has_finished(mark.serial))
      stream->wait_quietly();
}

} // namespace kiln::detail

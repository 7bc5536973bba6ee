#include "core/device.hpp"

#include "core/access.hpp"
#include "core/per_thread.hpp"
#include "core/stream.hpp"

#include <kiln/error.hpp>

#include <algorithm>

namespace kiln {
namespace detail {

DeviceState::DeviceState(std::unique_ptr<backend::Device> backend)
    : backend_(std::move(backend)), description_(backend_->description()), cache_(this) {}

std::shared_ptr<StreamState> DeviceState::create_stream() {
  const auto stream = std::make_shared<StreamState>(*this);
  {
    const std::scoped_lock lock(streams_mutex_);
    streams_.push_back(stream);
  }
  return {stream.get(), [this, stream](StreamState* /*released*/) { retire(*stream); }};
}

StreamState& DeviceState::default_stream() {
  auto& streams = this_threads<std::vector<std::shared_ptr<StreamState>>>();
  for (const std::shared_ptr<StreamState>& stream : streams)
    if (&stream->device() == this)
      return *stream;
  return *streams.emplace_back(create_stream());
}

std::vector<std::shared_ptr<StreamState>> DeviceState::streams() {
  const std::scoped_lock lock(streams_mutex_);
  return streams_;
}

void DeviceState::forget(const StreamState& stream) {
  const std::scoped_lock lock(streams_mutex_);
  std::erase_if(streams_,
                [&](const std::shared_ptr<StreamState>& listed) { return listed.get() == &stream; });
}

void DeviceState::retire(StreamState& stream) noexcept {
  // A failure must not go with the stream, so one that has failed stays listed until that is thrown.
  if (stream.wait_quietly())
    stream.abandon();
  else
    forget(stream);
}

void DeviceState::synchronize(const StreamState* also) {
  const std::vector<std::shared_ptr<StreamState>> listed = streams();
  for (const std::shared_ptr<StreamState>& stream : listed)
    stream->wait();
  for (const std::shared_ptr<StreamState>& stream : listed) {
    const bool is_abandoned = stream->is_abandoned();
    if (is_abandoned)
      forget(*stream);
    if (is_abandoned || stream.get() == also || stream->was_last_used_by_this_thread())
      stream->throw_failure();
  }
}

void DeviceState::finish_with(const CompiledKernel& kernel) noexcept {
  for (const std::shared_ptr<StreamState>& stream : streams())
    if (stream->wait_quietly())
      stream->remember_if_failed(kernel);
}

void DeviceState::wait_quietly() noexcept {
  for (const std::shared_ptr<StreamState>& stream : streams())
    stream->wait_quietly();
}

} // namespace detail

const std::string& Device::id() const { return state_->description().id; }
const std::string& Device::name() const { return state_->description().name; }
std::string Device::target() const { return state_->description().target.id(); }
std::size_t Device::memory_bytes() const { return state_->description().memory_bytes; }
std::size_t Device::compile_count() const { return state_->cache().compile_count(); }
void Device::reserve_heap(std::size_t bytes) const { state_->heap().reserve(bytes); }
std::size_t Device::heap_bytes_in_use() const { return state_->heap().bytes_in_use(); }
void Device::synchronize() const { state_->synchronize(); }

void synchronize() { Device::current().synchronize(); }

} // namespace kiln

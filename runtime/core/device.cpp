#include "core/device.hpp"

#include "core/access.hpp"
#include "core/per_thread.hpp"
#include "core/stream.hpp"

#include <kiln/error.hpp>

#include <algorithm>

namespace kiln {
namespace detail {

/// Releases a thread's state when the thread ends, unless the device has gone first.
struct DeviceState::ThreadLink {
  ThreadLink(DeviceState& to, std::list<ThreadState>::iterator own)
      : device(&to), owner(to.weak_from_this()), state(own) {}
  ThreadLink(const ThreadLink&) = delete;
  ThreadLink& operator=(const ThreadLink&) = delete;
  ~ThreadLink() {
    const std::shared_ptr<DeviceState> alive = owner.lock();
    std::list<ThreadState> released;
    if (alive) {
      const std::scoped_lock lock(alive->mutex_);
      released.splice(released.end(), alive->threads_, state);
    }
  }

  const DeviceState* device;
  std::weak_ptr<DeviceState> owner;
  std::list<ThreadState>::iterator state;
};

DeviceState::DeviceState(std::unique_ptr<backend::Device> backend, std::shared_ptr<ContextState> context)
    : context_(std::move(context)), backend_(std::move(backend)), description_(backend_->description()),
      foreign_cache_(*context_, nullptr), cache_(*context_, this) {
  for (const auto& [which, value] : context_->settings().limits)
    description_.limits[which] = std::min(description_.limits[which], value);
}

DeviceState::~DeviceState() {
  wait_quietly();
  timeline_.flush();
}

Device DeviceState::handle() { return Access::handle(shared_from_this()); }

std::shared_ptr<StreamState> DeviceState::create_stream(std::unique_ptr<backend::Queue> queue) {
  const auto stream = std::make_shared<StreamState>(*this, std::move(queue));
  {
    const std::scoped_lock lock(mutex_);
    streams_.push_back(stream);
  }
  return {stream.get(), [this, stream](StreamState* /*released*/) { retire(*stream); }};
}

ThreadState& DeviceState::this_thread() {
  auto& links = this_threads<std::list<ThreadLink>>();
  for (const ThreadLink& link : links)
    if (link.device == this && !link.owner.expired()) [[likely]]
      return *link.state;
  refuse_misplaced_call();
  links.remove_if([](const ThreadLink& link) { return link.owner.expired(); });
  std::shared_ptr<StreamState> stream = create_stream(backend_->create_queue());
  const std::scoped_lock lock(mutex_);
  return *links
              .emplace_back(*this,
                            threads_.insert(threads_.end(), {.stream = std::move(stream), .launched = {}}))
              .state;
}

void DeviceState::mark_work(Fence& fence) {
  fence.clear();
  const std::scoped_lock lock(mutex_);
  for (const std::shared_ptr<StreamState>& stream : streams_)
    if (const std::optional<std::uint64_t> serial = stream->unfinished_work())
      fence.add(stream, *serial);
}

void DeviceState::keep_for_good(std::shared_ptr<const void> resource) {
  const std::scoped_lock lock(mutex_);
  kept_.insert(std::move(resource));
}

std::vector<std::shared_ptr<StreamState>> DeviceState::streams() {
  const std::scoped_lock lock(mutex_);
  return streams_;
}

void DeviceState::forget(const StreamState& stream) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(streams_,
                [&](const std::shared_ptr<StreamState>& listed) { return listed.get() == &stream; });
}

void DeviceState::retire(StreamState& stream) noexcept {
  if (is_forked())
    return;
  // A failure must not go with the stream, so one that has failed stays listed until that is thrown.
  const bool has_failed = stream.wait_quietly();
  stream.abandon();
  if (!has_failed)
    forget(stream);
}

void DeviceState::synchronize(const StreamState* also) {
  refuse_misplaced_call();
  const std::vector<std::shared_ptr<StreamState>> listed = streams();
  for (const std::shared_ptr<StreamState>& stream : listed)
    if (!stream->is_capturing())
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

bool DeviceState::can_load() {
  return is_cpu() || is_opencl() || std::ranges::all_of(streams(), &StreamState::lets_modules_load);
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
bool Device::is_cpu() const { return state_->is_cpu(); }
bool Device::is_opencl() const { return state_->is_opencl(); }
long Device::limit(Limit which) const { return state_->description().limits[which]; }
Memory Device::default_memory() const { return state_->context().settings().memory; }
MemoryUse Device::memory_use() const { return state_->pool().use(); }
void Device::trim() const { state_->pool().trim(0); }
void Device::tune(const std::string& name, long value) const {
  state_->context().tuning.set(state_->description().name, name, value);
}
void Device::reserve_heap(std::size_t bytes) const { state_->heap().reserve(bytes); }
std::size_t Device::heap_bytes_in_use() const { return state_->heap().bytes_in_use(); }
void Device::synchronize() const { state_->synchronize(); }

void Device::wait_for_variants() const {
  detail::refuse_misplaced_call();
  detail::BackgroundCompile::wait_for_all();
  state_->wait_quietly();
  for (const std::shared_ptr<const detail::CompiledKernel>& kernel : state_->cache().with_variants())
    kernel->automatic.load_finished();
}

void synchronize() { Device::current().synchronize(); }
void wait_for_variants() { Device::current().wait_for_variants(); }

} // namespace kiln

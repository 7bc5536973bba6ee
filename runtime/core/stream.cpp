#include "core/stream.hpp"

#include "core/access.hpp"
#include "core/device.hpp"
#include "core/failure.hpp"

#include <kiln/error.hpp>

#include <fmt/format.h>

namespace kiln {
namespace detail {
namespace {

/// Unlike `std::thread::id`, never given to a later thread.
std::uint64_t this_thread() {
  static std::atomic<std::uint64_t> threads = 0;
  thread_local const std::uint64_t number = ++threads;
  return number;
}

/// A device without pinned memory runs only OpenCL C, which writes no record.
backend::Device& home_of_records(DeviceState& device) {
  if (device.description().has_pinned_memory)
    return device.backend();
  static backend::Device* const host = backend::cpu_device().release();
  return *host;
}

[[noreturn]] void throw_kernel_error(const std::optional<KernelInfo>& kernel,
                                     const abi::FailureRecord& record, const std::string& host_error) {
  if (!kernel || record.site >= kernel->failure_sites.size())
    throw KernelError("a kernel wrote outside its memory, over Kiln's own", {});
  Failure failure = describe_failure(kernel->failure_sites[record.site], record.values);
  failure.kernel = kernel->name;
  failure.thread = record.thread;
  // A host function may have failed for another thread than the one that was first.
  if (!host_error.empty() && failure.message == abi::host_function_failed)
    failure.message += ": " + host_error;
  const std::string text = fmt::format("{} failed at {}:{} in thread ({}): {}", failure.kernel, failure.file,
                                       failure.line, fmt::join(failure.thread, ", "), failure.message);
  throw KernelError(text, std::move(failure));
}

} // namespace

StreamState::StreamState(DeviceState& device, std::unique_ptr<backend::Queue> queue)
    : device_(device), queue_(std::move(queue)),
      record_(allocate_memory(home_of_records(device), sizeof(abi::FailureRecord), Memory::pinned)),
      kernel_state_(allocate_memory(device.backend(), sizeof(abi::KernelState))) {
  clear_failure();
}

void StreamState::clear_failure() {
  record().values = {};
  std::atomic_ref(record().kernel).store(0);
  const abi::KernelState healthy{.failed_launch = 0, .discarded = 0, .record = &record()};
  if (!is_abandoned_)
    queue_->copy(kernel_state_.get(), &healthy, sizeof healthy);
}

std::unique_lock<std::mutex> StreamState::begin_launch(const CompiledKernel& kernel,
                                                       abi::LaunchHeader& header) {
  std::unique_lock lock(mutex_);
  last_thread_.store(this_thread(), std::memory_order_relaxed);
  if (const std::uint64_t serial = ++queued_; kernel.image.info.may_wait)
    last_that_may_wait_ = serial;
  header.state = static_cast<abi::KernelState*>(kernel_state_.get());
  launches_ = std::max(launches_ + 1, 1U);
  header.launch = launches_;
  header.kernel = kernel.number;
  return lock;
}

void* StreamState::spill(std::span<const std::byte> arguments) {
  // One buffer serves every launch, since each copy runs after the kernel before it.
  if (!spilled_)
    spilled_ = allocate_memory(device_.backend(), abi::max_block_bytes);
  queue_->copy(spilled_.get(), arguments.data(), arguments.size());
  return spilled_.get();
}

MailServer& StreamState::mail() {
  if (!mail_)
    mail_ = std::make_unique<MailServer>(device_, *queue_);
  return *mail_;
}

std::unique_ptr<backend::Event> StreamState::record_event() {
  refuse_misplaced_call();
  const std::scoped_lock launch_in_progress(mutex_);
  return queue_->record();
}

template <class Work> void StreamState::transfer(const char* name, std::size_t bytes, Work work) {
  refuse_misplaced_call();
  const std::scoped_lock lock(mutex_);
  ++queued_;
  if (device_.context().active_trace() && !is_capturing())
    device_.timeline().time(
        *this, {.category = "copy", .name = name, .details = {{"bytes", std::to_string(bytes)}}}, work);
  else
    work();
}

void StreamState::copy(void* destination, const void* source, std::size_t bytes) {
  transfer("copy", bytes, [&] { queue_->copy(destination, source, bytes); });
}

void StreamState::fill_with_zeros(void* destination, std::size_t bytes) {
  transfer("fill with zeros", bytes, [&] { queue_->fill_with_zeros(destination, bytes); });
}

void StreamState::share() {
  if (is_shared_)
    return;
  // The application's work may touch memory that the pool has handed out while kernels still use it.
  if (!queue_->is_capturing()) {
    Fence work;
    device_.mark_work(work);
    work.hold_back(*this);
  }
  is_shared_ = true;
  device_.has_shared_streams = true;
}

std::optional<std::uint64_t> StreamState::unfinished_work() {
  const std::uint64_t serial = is_shared_ ? ++queued_ : queued_.load();
  return has_finished(serial) ? std::nullopt : std::optional(serial);
}

void StreamState::note_finished(std::uint64_t serial) {
  for (std::uint64_t known = finished_; known < serial && !finished_.compare_exchange_weak(known, serial);) {
  }
}

void StreamState::poll() {
  const std::unique_lock no_launch(mutex_, std::try_to_lock);
  if (const std::uint64_t serial = queued_;
      no_launch && !is_abandoned_ && !is_capturing() && queue_->is_idle())
    note_finished(serial);
}

bool StreamState::lets_modules_load() {
  // Nothing is known of what the application queues.
  const std::uint64_t serial = is_shared_ ? ++queued_ : last_that_may_wait_.load();
  if (!has_finished(serial))
    poll();
  return has_finished(serial);
}

void StreamState::wait() {
  refuse_misplaced_call();
  // On the CPU a kernel runs while its launch holds the stream.
  std::unique_lock launch_in_progress(mutex_);
  const std::uint64_t serial = queued_;
  launch_in_progress.unlock();
  if (!is_abandoned_)
    queue_->wait();
  note_finished(serial);
}

bool StreamState::wait_quietly() noexcept {
  try {
    if (!is_capturing())
      wait();
    return has_failed();
  } catch (const std::exception&) {
    return false;
  }
}

void StreamState::throw_failure() {
  if (!has_failed())
    return;
  const std::scoped_lock lock(mutex_);
  // Another thread may have launched since the wait, or have taken the failure.
  if (!is_abandoned_)
    queue_->wait();
  if (!has_failed())
    return;
  const abi::FailureRecord failure = record();
  clear_failure();
  throw_kernel_error(unloaded_ ? std::exchange(unloaded_, {}) : device_.cache().info_of(failure.kernel),
                     failure, mail_ ? mail_->take_error() : "");
}

void StreamState::remember_if_failed(const CompiledKernel& kernel) {
  const std::scoped_lock lock(mutex_);
  if (record().kernel == kernel.number)
    unloaded_ = kernel.image.info;
}

bool StreamState::was_last_used_by_this_thread() const {
  return last_thread_.load(std::memory_order_relaxed) == this_thread();
}

namespace {

/// A handle keeps its device too.
std::shared_ptr<StreamState> with_device(std::shared_ptr<StreamState> stream) {
  std::shared_ptr<DeviceState> device = stream->device().shared_from_this();
  const auto both = std::make_shared<std::pair<std::shared_ptr<DeviceState>, std::shared_ptr<StreamState>>>(
      std::move(device), std::move(stream));
  return {both, both->second.get()};
}

} // namespace
} // namespace detail

Stream::Stream(const Device& device) {
  detail::refuse_misplaced_call();
  detail::DeviceState& state = detail::Access::state(device);
  state_ = detail::with_device(state.create_stream(state.backend().create_queue()));
}

Stream Stream::current(const Device& device) {
  return Stream(detail::with_device(detail::Access::state(device).this_thread().stream));
}

Stream Stream::adopt(void* native, const Device& device) {
  detail::DeviceState& state = detail::Access::state(device);
  std::unique_ptr<backend::Queue> queue = state.backend().adopt_queue(native);
  if (queue->is_capturing())
    throw Error("a stream must be adopted before its capture begins");
  const Stream stream(detail::with_device(state.create_stream(std::move(queue))));
  stream.state_->share();
  return stream;
}

void Stream::synchronize() const {
  state_->wait();
  state_->throw_failure();
}

Device Stream::device() const { return state_->device().handle(); }

void* Stream::native_handle() const {
  state_->share();
  return state_->queue().native_handle();
}

} // namespace kiln

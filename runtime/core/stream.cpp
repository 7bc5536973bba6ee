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

StreamState::StreamState(DeviceState& device)
    : device_(device), queue_(device.backend().create_queue()),
      record_(allocate_memory(device.backend(), sizeof(abi::FailureRecord), Memory::pinned)),
      kernel_state_(allocate_memory(device.backend(), sizeof(abi::KernelState))) {
  clear_failure();
}

void StreamState::clear_failure() {
  record().values = {};
  std::atomic_ref(record().kernel).store(0);
  const abi::KernelState healthy{.failed_launch = 0, .record = &record()};
  queue_->copy(kernel_state_.get(), &healthy, sizeof healthy);
}

std::unique_lock<std::mutex> StreamState::begin_launch(const CompiledKernel& kernel,
                                                       abi::LaunchHeader& header) {
  refuse_in_host_function();
  std::unique_lock lock(mutex_);
  last_thread_.store(this_thread(), std::memory_order_relaxed);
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
  refuse_in_host_function();
  const std::scoped_lock launch_in_progress(mutex_);
  return queue_->record();
}

void StreamState::wait() {
  refuse_in_host_function();
  // On the CPU a kernel runs while its launch holds the stream.
  {
    const std::scoped_lock launch_in_progress(mutex_);
  }
  queue_->wait();
}

bool StreamState::wait_quietly() noexcept {
  try {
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

} // namespace detail

Stream::Stream(Device device) : state_(detail::Access::state(device).create_stream()) {}

void Stream::synchronize() const {
  state_->wait();
  state_->throw_failure();
}

Device Stream::device() const { return detail::Access::handle(state_->device()); }

void* Stream::native_handle() const { return state_->queue().native_handle(); }

} // namespace kiln

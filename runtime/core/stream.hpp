#pragma once

#include "core/device_memory.hpp"
#include "core/mail_server.hpp"

#include <job/abi.hpp>

#include <atomic>
#include <mutex>
#include <span>

namespace kiln::detail {

class DeviceState;
struct CompiledKernel;

/// A back end's queue, with the state through which its kernels report failure.
class StreamState : public std::enable_shared_from_this<StreamState> {
public:
  StreamState(DeviceState& device, std::unique_ptr<backend::Queue> queue);

  [[nodiscard]] DeviceState& device() const { return device_; }
  [[nodiscard]] backend::Queue& queue() const { return *queue_; }

  /// Holds the stream for one launch, and sets the header's state and serial numbers.
  [[nodiscard]] std::unique_lock<std::mutex> begin_launch(const CompiledKernel& kernel,
                                                          abi::LaunchHeader& header);
  /// During a launch: queues a copy of an argument block to the device, and returns where.
  void* spill(std::span<const std::byte> arguments);

  /// During a launch. The first call makes it.
  MailServer& mail();

  /// These queue the work, and time it for a profile.
  void copy(void* destination, const void* source, std::size_t bytes);
  void fill_with_zeros(void* destination, std::size_t bytes);

  /// From now on, the application may queue work of its own, or capture the stream in a graph.
  void share();
  [[nodiscard]] bool is_shared() const { return is_shared_; }
  [[nodiscard]] bool is_capturing() const { return is_shared_ && !is_abandoned_ && queue_->is_capturing(); }

  /// A serial number for all that is queued, or nothing if it is known to have run.
  std::optional<std::uint64_t> unfinished_work();
  [[nodiscard]] bool has_finished(std::uint64_t serial) const { return serial <= finished_ || is_abandoned_; }
  /// Asks the driver whether all has run, and does not wait.
  void poll();

  /// False while it is captured, or may be running a kernel that waits for something.
  bool lets_modules_load();

  std::unique_ptr<backend::Event> record_event();
  void wait();
  /// Returns whether a kernel has failed.
  bool wait_quietly() noexcept;
  /// After `wait`: throws `KernelError` if a kernel has failed, and lets later ones run again.
  void throw_failure();
  void remember_if_failed(const CompiledKernel& kernel);

  [[nodiscard]] bool was_last_used_by_this_thread() const;
  /// Once nobody holds it, and it has been waited for. An adopted queue may be gone from then on.
  void abandon() { is_abandoned_ = true; }
  [[nodiscard]] bool is_abandoned() const { return is_abandoned_; }

private:
  [[nodiscard]] abi::FailureRecord& record() const {
    return *static_cast<abi::FailureRecord*>(record_.get());
  }
  [[nodiscard]] bool has_failed() const { return std::atomic_ref(record().kernel).load() != 0; }
  void clear_failure();
  void note_finished(std::uint64_t serial);
  template <class Work> void transfer(const char* name, std::size_t bytes, Work work);

  DeviceState& device_;
  std::unique_ptr<backend::Queue> queue_;
  DeviceMemory record_;
  DeviceMemory kernel_state_;
  DeviceMemory spilled_;
  std::unique_ptr<MailServer> mail_;

  std::mutex mutex_;
  std::uint32_t launches_ = 0;
  /// The kernel that failed, if it has been unloaded since.
  std::optional<KernelInfo> unloaded_;
  std::atomic<std::uint64_t> last_thread_ = 0;
  std::atomic<bool> is_abandoned_ = false;
  std::atomic<bool> is_shared_ = false;
  std::atomic<std::uint64_t> queued_ = 0;
  std::atomic<std::uint64_t> finished_ = 0;
  std::atomic<std::uint64_t> last_that_may_wait_ = 0;
};

} // namespace kiln::detail

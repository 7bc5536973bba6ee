#pragma once

#include "core/device_memory.hpp"

#include <abi/mailbox.hpp>

#include <condition_variable>
#include <mutex>
#include <thread>

namespace kiln::detail {

class DeviceState;

/// Answers one stream's hostcalls and prints. Its thread polls while a kernel that can post is running,
/// and otherwise sleeps.
class MailServer {
public:
  MailServer(DeviceState& device, backend::Queue& queue);

  /// Of the `abi::Mailbox`.
  [[nodiscard]] void* address() const { return mailbox_.get(); }

  /// Queues the start and the end of polling, to go around a launch. The end also prints what is left.
  void open(backend::Queue& queue) { queue.call(start_); }
  void close(backend::Queue& queue) { queue.call(stop_); }

  /// Why the first host function to fail since the last call did so.
  std::string take_error();

private:
  static void start_polling(void* server);
  static void stop_polling(void* server);
  void poll(const std::stop_token& stop);
  bool serve_next();
  void answer(abi::Message& message);

  DeviceState& device_;
  backend::Callback start_{.function = start_polling, .data = this};
  backend::Callback stop_{.function = stop_polling, .data = this};
  DeviceMemory messages_;
  DeviceMemory mailbox_;
  std::mutex mutex_;
  std::condition_variable_any opened_;
  bool is_open_ = false;
  std::uint64_t ticket_ = 0;
  std::string error_;
  std::jthread thread_;
};

} // namespace kiln::detail

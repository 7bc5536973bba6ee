#include "core/mail_server.hpp"

#include "core/device.hpp"
#include "core/print.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstring>

namespace kiln::detail {

using abi::Mailbox;
using abi::Message;

MailServer::MailServer(DeviceState& device, backend::Queue& queue)
    : device_(device),
      messages_(allocate_memory(device.backend(), Mailbox::slots * sizeof(Message), Memory::pinned)),
      mailbox_(allocate_memory(device.backend(), sizeof(Mailbox))) {
  const Mailbox empty{.next_ticket = 0, .messages = static_cast<Message*>(messages_.get())};
  for (std::uint64_t slot = 0; slot < Mailbox::slots; ++slot)
    empty.messages[slot].state = Message::vacant;
  queue.copy(mailbox_.get(), &empty, sizeof empty);
  thread_ = std::jthread([this](const std::stop_token& stop) { poll(stop); });
  pthread_setname_np(thread_.native_handle(), "kiln-mail");
}

void MailServer::start_polling(void* server) {
  auto& self = *static_cast<MailServer*>(server);
  const std::scoped_lock lock(self.mutex_);
  self.is_open_ = true;
  self.opened_.notify_one();
}

void MailServer::stop_polling(void* server) {
  auto& self = *static_cast<MailServer*>(server);
  const std::scoped_lock lock(self.mutex_);
  while (self.serve_next()) {
  }
  self.is_open_ = false;
  std::fflush(stdout);
}

std::string MailServer::take_error() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(error_, {});
}

void MailServer::poll(const std::stop_token& stop) {
  // Messages come in bursts, so it naps only after a while with none.
  constexpr int polls_before_napping = 1000;
  constexpr std::chrono::microseconds nap(100);
  for (int idle = 0;;) {
    std::unique_lock lock(mutex_);
    if (!opened_.wait(lock, stop, [this] { return is_open_; }) || stop.stop_requested())
      return;
    idle = serve_next() ? 0 : std::min(idle + 1, polls_before_napping);
    lock.unlock();
    if (idle == polls_before_napping)
      std::this_thread::sleep_for(nap);
    else if (idle > 0)
      std::this_thread::yield();
  }
}

bool MailServer::serve_next() {
  Message& message = static_cast<Message*>(messages_.get())[ticket_ % Mailbox::slots];
  const std::atomic_ref state(message.state);
  if (state.load(std::memory_order_acquire) != Mailbox::state_at(ticket_, Message::posted))
    return false;
  answer(message);
  state.store(Mailbox::state_at(ticket_++, message.awaits_answer ? Message::answered : Message::steps),
              std::memory_order_release);
  return true;
}

void MailServer::answer(Message& message) {
  auto* const bytes = reinterpret_cast<std::byte*>(message.payload.data());
  const auto fail = [&](const char* reason) {
    message.has_failed = true;
    if (error_.empty())
      error_ = reason;
  };
  message.has_failed = false;
  try {
    if (message.function) {
      device_.host_functions().call(message.function, bytes, message.request_bytes, message.reply_bytes);
    } else {
      const int printed = print_message({reinterpret_cast<const char*>(bytes),
                                         std::min<std::size_t>(message.request_bytes, max_message_bytes)});
      std::memcpy(bytes, &printed, sizeof printed);
    }
  } catch (const std::exception& error) {
    fail(error.what());
  } catch (...) {
    fail("it threw something that is not a std::exception");
  }
}

} // namespace kiln::detail

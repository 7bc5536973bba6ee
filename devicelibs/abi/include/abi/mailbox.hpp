// How a running kernel talks to the host: a ring of messages in host memory, served in the order of their
// tickets.
#pragma once

#include <kiln/hostcall.hpp>

#include <array>
#include <cstdint>

namespace kiln::abi {

inline constexpr const char* host_function_failed = "a host function failed";

struct alignas(128) Message {
  enum Step : std::uint8_t { vacant, posted, answered, steps };

  /// Only one side may write this at a time, so it needs no atomic operation across the bus.
  std::uint64_t state;
  /// A `HostFunction`'s token, or null for printf.
  const void* function;
  std::uint32_t request_bytes;
  std::uint32_t reply_bytes;
  /// Otherwise the host vacates the slot itself.
  bool awaits_answer;
  bool has_failed;
  /// The request, and then the reply. For printf: the number of arguments, each as a word, the format, and
  /// the string of each %s.
  std::array<std::uint64_t, max_message_bytes / sizeof(std::uint64_t)> payload;
};

/// In device memory, one for each stream.
struct Mailbox {
  /// Far more than a wave, whose lanes may all have to wait for their slots together.
  static constexpr std::uint64_t slots = 512;
  static constexpr std::uint64_t state_at(std::uint64_t ticket, Message::Step step) {
    return (ticket / slots * Message::steps) + step;
  }

  std::uint64_t next_ticket;
  Message* messages;
};

} // namespace kiln::abi

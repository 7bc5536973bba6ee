// The kernel's side of hostcalls and printf.
#include "overlay.hpp"

#include <abi/print_format.hpp>
#include <kiln/atomic.hpp>

#include <bit>

namespace {

using kiln::Order;
using kiln::Scope;
using kiln::size_t;
using kiln::abi::Mailbox;
using kiln::abi::Message;
using std::uint64_t;

/// Gathers bytes into words, since each store is a trip across the bus. With no words, it only counts.
class Writer {
public:
  explicit Writer(uint64_t* words = nullptr) : words_(words) {}

  void write(const void* source, size_t bytes) {
#pragma nounroll
    for (size_t index = 0; index < bytes; ++index)
      put(static_cast<const unsigned char*>(source)[index]);
  }

  /// Before anything that is not whole words.
  void write_word(uint64_t word) {
    size_ += sizeof word;
    store(word);
  }

  void write_string(const char* text, size_t limit = ~size_t{}) {
    for (size_t index = 0; index < limit && text[index] != 0 && size_ <= kiln::max_message_bytes; ++index)
      put(text[index]);
    put(0);
  }

  size_t finish() {
    if (words_ && size_ % sizeof word_ != 0 && size_ < kiln::max_message_bytes)
      words_[size_ / sizeof word_] = word_;
    return size_;
  }

private:
  void put(unsigned char byte) {
    word_ |= uint64_t{byte} << (8 * (size_ % sizeof word_));
    if (++size_ % sizeof word_ != 0)
      return;
    store(word_);
    word_ = 0;
  }

  void store(uint64_t word) {
    // Another thread may have made a string longer since it was measured.
    if (words_ && size_ <= kiln::max_message_bytes)
      words_[(size_ / sizeof word) - 1] = word;
  }

  uint64_t* words_;
  uint64_t word_ = 0;
  size_t size_ = 0;
};

void await(const Message& message, uint64_t state) {
  // Threads that are many turns of the ring away would crowd the bus.
  constexpr uint64_t pauses_for_each_step = 32;
  for (uint64_t seen = 0; (seen = kiln::atomic_load(&message.state, Scope::system)) != state;)
    for (uint64_t pause = 0; pause <= (state - seen - 1) * pauses_for_each_step; ++pause)
      kiln_pause();
  kiln::fence(Scope::system, Order::acquire);
}

/// Returns false if the host failed. Without `awaits_answer`, it does not wait to learn that.
template <class Fill>
bool send(Mailbox& mailbox, const void* function, Fill fill, bool awaits_answer, void* reply,
          size_t reply_bytes) {
  const uint64_t ticket = kiln::atomic_add(&mailbox.next_ticket, 1);
  Message& message = mailbox.messages[ticket % Mailbox::slots];
  const auto move_to = [&](Message::Step step) {
    kiln::atomic_store(&message.state, Mailbox::state_at(ticket, step), Scope::system, Order::release);
  };
  await(message, Mailbox::state_at(ticket, Message::vacant));
  Writer writer(message.payload.data());
  message.request_bytes = fill(writer);
  message.function = function;
  message.reply_bytes = reply_bytes;
  message.awaits_answer = awaits_answer;
  move_to(Message::posted);
  if (!awaits_answer)
    return true;

  await(message, Mailbox::state_at(ticket, Message::answered));
  const bool has_failed = message.has_failed;
  for (size_t done = 0; done < reply_bytes; done += sizeof(uint64_t)) {
    const uint64_t word = message.payload[done / sizeof word];
    for (size_t byte = 0; byte < sizeof word && done + byte < reply_bytes; ++byte)
      static_cast<unsigned char*>(reply)[done + byte] = static_cast<unsigned char>(word >> (8 * byte));
  }
  move_to(Message::steps);
  return !has_failed;
}

[[gnu::noinline]] bool call(Mailbox& mailbox, const void* function, const void* request, size_t request_bytes,
                            void* reply, size_t reply_bytes) {
  const auto fill = [&](Writer& writer) {
    writer.write(request, request_bytes);
    return writer.finish();
  };
  return send(mailbox, function, fill, true, reply, reply_bytes);
}

void write_strings(Writer& writer, const char* format, const uint64_t* arguments, uint64_t count) {
  uint64_t used = 0;
  for (auto found = kiln::abi::next_conversion(format); *found.begin != 0;
       found = kiln::abi::next_conversion(found.end)) {
    used += found.arguments();
    if (found.letter != 's' || used > count)
      continue;
    const auto* text = std::bit_cast<const char*>(arguments[used - 1]);
    writer.write_string(text ? text : "(null)",
                        found.has_star_precision ? arguments[used - 2] : found.precision);
  }
}

template <bool HasStrings>
[[gnu::noinline]] size_t write_print(Writer writer, const char* format, const uint64_t* arguments,
                                     uint64_t count) {
  writer.write_word(count);
#pragma nounroll
  for (uint64_t index = 0; index < count; ++index)
    writer.write_word(arguments[index]);
  writer.write_string(format);
  if constexpr (HasStrings)
    write_strings(writer, format, arguments, count);
  return writer.finish();
}

/// Negative if the message is too long.
template <bool HasStrings> [[gnu::noinline]] int
print(Mailbox& mailbox, const char* format, const uint64_t* arguments, uint64_t count, bool needs_result) {
  const auto fill = [&](const Writer& writer) {
    return write_print<HasStrings>(writer, format, arguments, count);
  };
  if (fill(Writer()) > kiln::max_message_bytes)
    return -1;
  int printed = 0;
  send(mailbox, nullptr, fill, needs_result, &printed, sizeof printed);
  return printed;
}

template <bool HasStrings>
KILN_INLINE int print_or_fail(const char* format, const uint64_t* arguments, uint64_t count,
                              bool needs_result) {
  const int printed = print<HasStrings>(*kiln_mailbox(true), format, arguments, count, needs_result);
  if (printed < 0)
    kiln_fail("printf's format and arguments are past the limit of %zu bytes", nullptr, "%u",
              kiln::max_message_bytes);
  return printed;
}

} // namespace

extern "C" {

KILN_ENTRY void kiln_hostcall(const void* function, const void* request, size_t request_bytes, void* reply,
                              size_t reply_bytes) {
  if (!function || !call(*kiln_mailbox(false), function, request, request_bytes, reply, reply_bytes))
    kiln_fail(kiln::abi::host_function_failed);
}

KILN_ENTRY int kiln_printf(const char* format, const uint64_t* arguments, uint64_t count, bool needs_result) {
  return print_or_fail<true>(format, arguments, count, needs_result);
}

/// For a format that is known to have no `%s`. Reading one is most of the code, and so of the time to
/// compile.
KILN_ENTRY int kiln_printf_numbers(const char* format, const uint64_t* arguments, uint64_t count,
                                   bool needs_result) {
  return print_or_fail<false>(format, arguments, count, needs_result);
}

KILN_ENTRY int puts(const char* text) {
  const auto argument = std::bit_cast<uint64_t>(text);
  return kiln_printf("%s\n", &argument, 1, false);
}

KILN_ENTRY int putchar(int character) {
  const uint64_t argument = static_cast<unsigned char>(character);
  kiln_printf_numbers("%c", &argument, 1, false);
  return static_cast<int>(argument);
}
}

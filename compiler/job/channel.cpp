#include <job/channel.hpp>

#include <sys/socket.h>

#include <cerrno>
#include <cstdint>

namespace kiln {
namespace {

template <class Byte, class Transfer> bool transfer_all(Byte* bytes, std::size_t size, Transfer transfer) {
  while (size > 0) {
    const ssize_t moved = transfer(bytes, size);
    if (moved < 0 && errno == EINTR)
      continue;
    if (moved <= 0)
      return false;
    bytes += moved;
    size -= static_cast<std::size_t>(moved);
  }
  return true;
}

} // namespace

bool send_message(int socket, std::string_view message) {
  const std::uint64_t size = message.size();
  const auto write = [socket](const char* bytes, std::size_t count) {
    return send(socket, bytes, count, MSG_NOSIGNAL);
  };
  return transfer_all(reinterpret_cast<const char*>(&size), sizeof size, write) &&
         transfer_all(message.data(), message.size(), write);
}

std::optional<std::string> receive_message(int socket) {
  const auto read = [socket](char* bytes, std::size_t count) { return recv(socket, bytes, count, 0); };
  std::uint64_t size = 0;
  if (!transfer_all(reinterpret_cast<char*>(&size), sizeof size, read))
    return std::nullopt;
  std::string message(size, '\0');
  if (!transfer_all(message.data(), message.size(), read))
    return std::nullopt;
  return message;
}

} // namespace kiln

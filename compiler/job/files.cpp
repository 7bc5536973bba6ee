#include <job/files.hpp>

#include <fcntl.h>

#include <array>
#include <cerrno>
#include <system_error>

namespace kiln {

std::optional<std::string> read_rest(const Descriptor& file, std::size_t limit) {
  std::string content;
  std::array<char, 32768> chunk; // NOLINT(*-member-init): filled by read
  while (content.size() <= limit) {
    const ssize_t count = read(file.get(), chunk.data(), chunk.size());
    if (count == 0)
      break;
    if (count > 0)
      content.append(chunk.data(), static_cast<std::size_t>(count));
    else if (errno != EINTR)
      return std::nullopt;
  }
  return content;
}

std::optional<std::string> read_file(const std::string& path, std::size_t limit) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file ? read_rest(file, limit) : std::nullopt;
}

bool write_all(const Descriptor& file, std::string_view bytes) {
  while (!bytes.empty()) {
    if (const ssize_t count = write(file.get(), bytes.data(), bytes.size()); count >= 0)
      bytes.remove_prefix(static_cast<std::size_t>(count));
    else if (errno != EINTR)
      return false;
  }
  return true;
}

std::string last_error() { return std::generic_category().message(errno); }

} // namespace kiln

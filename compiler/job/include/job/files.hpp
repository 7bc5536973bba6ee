#pragma once

#include <unistd.h>

#include <cstddef>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace kiln {

/// Closes a file descriptor. False if opening it failed.
class Descriptor {
public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0)
      close(number_);
  }

  explicit operator bool() const { return number_ >= 0; }
  [[nodiscard]] int get() const { return number_; }

private:
  int number_;
};

inline constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

// These leave the cause of a failure in errno. A read stops once it has more than `limit` bytes, since a pipe
// or a device may never end.
std::optional<std::string> read_rest(const Descriptor& file, std::size_t limit = unlimited);
std::optional<std::string> read_file(const std::string& path, std::size_t limit = unlimited);
bool write_all(const Descriptor& file, std::string_view bytes);

/// The text for errno.
std::string last_error();

} // namespace kiln

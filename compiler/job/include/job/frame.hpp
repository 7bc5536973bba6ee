// The envelope of all that Kiln stores: what it is, its version, its size and its checksum.
#pragma once

#include <job/hash.hpp>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace kiln {

struct FrameFormat {
  /// Eight characters.
  std::string_view magic;
  /// As errors name it.
  std::string_view noun;
  /// The newest.
  std::uint64_t version;

  struct Header {
    std::array<char, 8> magic{};
    std::uint64_t version = 0;
    std::uint64_t bytes = 0;
    Hash checksum;
  };

  /// What goes before `payload`.
  [[nodiscard]] std::string header_for(std::string_view payload) const;
  [[nodiscard]] std::string wrap(std::string_view payload) const {
    return header_for(payload).append(payload);
  }
  /// Takes one frame off the front of `bytes`, and returns its payload. Throws `Error` with the cause alone.
  std::string_view take(std::string_view& bytes) const;
};

} // namespace kiln

#pragma once

#include <cstdint>
#include <string_view>

namespace kiln {

struct Hash {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  bool operator==(const Hash&) const = default;
};

Hash hash_bytes(std::string_view bytes);

} // namespace kiln

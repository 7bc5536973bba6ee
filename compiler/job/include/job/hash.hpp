#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace kiln {

struct Hash {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  auto operator<=>(const Hash&) const = default;
  [[nodiscard]] std::string hex() const;
};

Hash hash_bytes(std::string_view bytes);

} // namespace kiln

template <> struct std::hash<kiln::Hash> {
  std::size_t operator()(const kiln::Hash& hash) const noexcept { return hash.low; }
};

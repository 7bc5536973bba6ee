#include "stored.hpp"

#include <kiln/error.hpp>

#include <utility>

namespace kiln::stored {
namespace {

enum Major : std::uint8_t { binary = 2, text, array, map };

/// Takes one item off the front of `bytes`.
void skip_item(std::string_view& bytes, unsigned depth) {
  const auto take = [&](std::uint64_t count) {
    if (count > bytes.size())
      throw Error("it is corrupt");
    return std::exchange(bytes, bytes.substr(count)).substr(0, count);
  };
  const auto head = static_cast<unsigned char>(take(1)[0]);
  const unsigned major = head >> 5U;
  std::uint64_t count = head & 31U;
  // Larger values are for items of no stated length, which Kiln never writes.
  if (count > 27 || depth > 32)
    throw Error("it is corrupt");
  if (count >= 24)
    for (const unsigned char byte : take(1U << (std::exchange(count, 0) - 24)))
      count = (count << 8U) | byte;
  if (major == binary || major == text)
    take(count);
  for (; count > 0 && (major == array || major == map); --count) {
    skip_item(bytes, depth + 1);
    if (major == map)
      skip_item(bytes, depth + 1);
  }
}

} // namespace

void require_shallow(std::string_view cbor) { skip_item(cbor, 0); }

} // namespace kiln::stored

#include <job/hash.hpp>

#include <xxhash.h>

namespace kiln {

Hash hash_bytes(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {.low = hash.low64, .high = hash.high64};
}

} // namespace kiln

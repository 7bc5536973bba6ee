#include "variants/remembered.hpp"

#include <cstring>
#include <utility>

namespace kiln::detail {

std::vector<Pattern> remembered_patterns(const CacheSettings& cache, const Hash& kernel, std::size_t words) {
  const std::string list = DiskCache(cache).read(kernel, DiskCache::Kind::variants).payload.value_or("");
  const std::size_t bytes = words * sizeof(std::uint64_t);
  std::vector<Pattern> patterns(list.size() % (2 * bytes) == 0 ? list.size() / (2 * bytes) : 0,
                                {.mask = Words(words), .bits = Words(words)});
  for (const char* next = list.data(); Pattern& pattern : patterns)
    for (Words* part : {&pattern.mask, &pattern.bits})
      std::memcpy(part->data(), std::exchange(next, next + bytes), bytes);
  return patterns;
}

void remember_pattern(const CacheSettings& cache, const Hash& kernel, const Pattern& pattern) {
  constexpr std::size_t most = 32;
  std::vector<Pattern> patterns = remembered_patterns(cache, kernel, pattern.mask.size());
  std::erase(patterns, pattern);
  patterns.insert(patterns.begin(), pattern);
  patterns.resize(std::min(patterns.size(), most));
  std::string list;
  for (const Pattern& kept : patterns)
    for (const Words* part : {&kept.mask, &kept.bits})
      list.append(reinterpret_cast<const char*>(part->data()), part->size() * sizeof(std::uint64_t));
  DiskCache(cache).write(kernel, DiskCache::Kind::variants, list);
}

} // namespace kiln::detail

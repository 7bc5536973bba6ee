#include "commands.hpp"

#include <job/encoding.hpp>
#include <kiln/error.hpp>

#include <fmt/chrono.h>

#include <map>

namespace kiln::tool {
namespace {

constexpr double mebibyte = 1 << 20;

DiskCache open_cache(const CacheSettings& settings) {
  DiskCache cache(settings);
  if (!cache.is_open())
    throw Error(settings.directory.empty()
                    ? "there is no cache: KILN_CACHE_MIB is 0, or HOME and KILN_CACHE_DIR are not set"
                    : cache.problem());
  return cache;
}

std::string describe(const DiskCache& cache, const DiskCache::Entry& entry) {
  if (entry.kind != DiskCache::Kind::kernel)
    return std::array{"", "precompiled header", "autotuner's result", "list of variants",
                      "unfinished"}[static_cast<unsigned>(entry.kind)];
  try {
    const auto cached = decode<CachedImage>(cache.read(entry.key, entry.kind, true).payload.value_or(""));
    return fmt::format("{} for {}", cached.description, cached.target.id());
  } catch (const Error&) {
    return "damaged, or from another version";
  }
}

} // namespace

void print_cache_stats() {
  const CacheSettings settings = CacheSettings::from_environment();
  std::map<DiskCache::Kind, std::size_t> counts;
  double bytes = 0;
  for (const DiskCache::Entry& entry : open_cache(settings).entries()) {
    ++counts[entry.kind];
    bytes += static_cast<double>(entry.bytes);
  }
  fmt::print("folder:  {}\nkernels: {}\nheaders: {}\nsize:    {:.1f} MiB of {:.0f}\n", settings.directory,
             counts[DiskCache::Kind::kernel], counts[DiskCache::Kind::header], bytes / mebibyte,
             static_cast<double>(settings.max_bytes) / mebibyte);
}

void list_cache() {
  const DiskCache cache = open_cache(CacheSettings::from_environment());
  for (const DiskCache::Entry& entry : cache.entries())
    fmt::print("{:%F %T} {:>10}  {}\n", fmt::localtime(entry.used.tv_sec), entry.bytes,
               describe(cache, entry));
}

void clear_cache() {
  const CacheSettings settings = CacheSettings::from_environment();
  if (open_cache(settings).trim(0) != 0)
    throw Error(fmt::format("cannot remove every entry from '{}'", settings.directory));
}

} // namespace kiln::tool

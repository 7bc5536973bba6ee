// The disk cache lists the patterns that a kernel has had variants for, so that the next run need not watch
// for them again.
#pragma once

#include "variants/probe.hpp"

#include <job/disk_cache.hpp>

namespace kiln::detail {

/// `kernel` is the general kernel's key there. The latest pattern comes first.
std::vector<Pattern> remembered_patterns(const CacheSettings& cache, const Hash& kernel, std::size_t words);
void remember_pattern(const CacheSettings& cache, const Hash& kernel, const Pattern& pattern);

} // namespace kiln::detail

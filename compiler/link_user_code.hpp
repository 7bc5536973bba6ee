#pragma once

#include "passes/unit.hpp"

#include <job/disk_cache.hpp>

namespace kiln::compiler {

/// Adds what the kernel lacks from the job's other files, and from the sources of `Options::link`.
void link_user_code(Unit& unit, const Job& job, const CacheSettings& cache);

} // namespace kiln::compiler

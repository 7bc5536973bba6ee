#pragma once

#include <job/disk_cache.hpp>
#include <job/image.hpp>
#include <job/job.hpp>

namespace kiln::compiler {

/// Throws `CompileError`. Not thread-safe: compiles run in parallel by running in several processes.
Image compile(const Job& job, const CacheSettings& cache);

} // namespace kiln::compiler

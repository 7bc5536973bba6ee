#pragma once

#include <job/image.hpp>
#include <job/job.hpp>

namespace kiln::detail {

/// Runs the job in a compiler process, which is started if none is idle and is kept for the next job.
/// Throws `CompileError`, also when the compiler crashes.
Image compile_in_worker(const Job& job);

} // namespace kiln::detail

#pragma once

#include <job/image.hpp>
#include <job/job.hpp>

#include <stop_token>

namespace kiln::detail {

class ContextState;

/// Where the `kiln` executable is, or would be if it were installed and allowed.
std::string compiler_path();
/// Why no job can be compiled, or empty if one can.
std::string compiler_absence();

/// Throws `CompileError`.
Image compile_in_worker(const Job& job, ContextState& context,
                        const std::optional<DriverAssembler>& assembler = {},
                        const std::stop_token& stop = {});

} // namespace kiln::detail

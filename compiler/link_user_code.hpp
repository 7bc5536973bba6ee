#pragma once

#include "passes/unit.hpp"

#include <job/job.hpp>

namespace kiln::compiler {

/// Gives the kernel what it only declares, from `Options::link` or else from the program's other files.
/// Returns the headers that were read.
std::vector<Dependency> link_user_code(Unit& unit, const Job& job);

} // namespace kiln::compiler

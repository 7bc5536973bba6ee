#pragma once

#include "passes/unit.hpp"

namespace kiln::compiler {

/// Replaces the kernel's loads of what is known, and marks its accesses to separate and read-only memory.
/// Running it again changes only what has come into view since.
void apply_facts(const Unit& unit, llvm::Function& kernel);

} // namespace kiln::compiler

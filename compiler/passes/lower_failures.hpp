#pragma once

#include "passes/unit.hpp"

namespace kiln::compiler {

/// Part of `lower_primitives`: every function that may fail has its `ThreadContext` as its last parameter.
/// `calls` are those that pass one on.
void lower_failures(Unit& unit, llvm::ArrayRef<llvm::CallInst*> calls);

} // namespace kiln::compiler

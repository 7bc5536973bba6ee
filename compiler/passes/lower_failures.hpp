#pragma once

#include "passes/unit.hpp"

namespace kiln::compiler {

/// During `lower_primitives`, a function that needs a `ThreadContext` has it as its last parameter.
inline llvm::Value* context_of(llvm::Function& function) { return function.getArg(function.arg_size() - 1); }

/// Part of `lower_primitives`. `calls` are those that pass a context on.
void lower_failures(Unit& unit, llvm::ArrayRef<llvm::CallInst*> calls);

} // namespace kiln::compiler

#pragma once

#include "passes/unit.hpp"

#include <llvm/IR/IRBuilder.h>

namespace kiln::compiler {

/// Makes at the kernel's start all the checks that can be. A thread that passes them runs a copy without
/// them, whose accesses can merge and overlap; any other runs the kernel as it was.
void hoist_checks(const Unit& unit, llvm::Function& kernel);

/// Ends the kernel's first block, which it returns, so that `hoist_checks` sends those other threads to
/// `checked`. That must do the same as what `builder` goes on to write.
llvm::BasicBlock* offer_checked_path(llvm::IRBuilder<>& builder, llvm::BasicBlock* checked);

} // namespace kiln::compiler

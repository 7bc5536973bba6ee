// Checks are recognised as comparisons behind heavily biased branches. What is done with them keeps the
// code's meaning, whatever the branch was for.
#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Instructions.h>

#include <optional>

namespace kiln::compiler {

/// Each comparison, and the result that it nearly always has.
using Checks = llvm::MapVector<llvm::ICmpInst*, bool>;

/// The value that the condition which ends `block` nearly always has, if it has one.
std::optional<bool> usual_outcome(const llvm::BasicBlock& block);
/// Adds the ordering comparisons behind that condition.
void add_checks(llvm::BasicBlock& block, Checks& checks);

/// Marks a loop that runs only where a check has failed.
inline constexpr llvm::StringLiteral rare_loop_option = "kiln.loop.rare";

/// The blocks that run when every check passes.
std::vector<llvm::BasicBlock*> usual_blocks(llvm::Function& function);

} // namespace kiln::compiler

// What a variant's kernel function goes through before the target's own optimisation. Calls of the math
// library are still whole then, so they merge, and split no block.
#pragma once

#include "passes/unit.hpp"

#include <llvm/IR/IRBuilder.h>

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace kiln::compiler {

/// Compiles the facts in, unrolls the loops that they make short, and drops the checks that they prove.
void fold_facts(Unit& unit, llvm::TargetMachine& machine);

/// A GPU's ids in x.
struct IdIntrinsics {
  llvm::Intrinsic::ID thread;
  llvm::Intrinsic::ID block;
};

/// For a GPU, after `fold_facts`: merges neighbouring accesses, and those of neighbouring threads.
void widen_accesses(Unit& unit, llvm::TargetMachine& machine, IdIntrinsics ids);

/// Stands for an independent thread's `position`, which is below `count`, until `widen_accesses`.
llvm::Value* mark_position(llvm::IRBuilder<>& builder, llvm::Value* position, unsigned dimension,
                           std::uint32_t count);

} // namespace kiln::compiler

#pragma once

#include <llvm/IR/PassManager.h>

namespace kiln::compiler {

/// Drops the checks that pass for every value in the ranges of their operands.
struct ProveChecks : llvm::PassInfoMixin<ProveChecks> {
  static llvm::PreservedAnalyses run(llvm::Function& function, llvm::FunctionAnalysisManager& analyses);
};

} // namespace kiln::compiler

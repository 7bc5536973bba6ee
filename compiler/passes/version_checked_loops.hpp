#pragma once

#include <llvm/IR/PassManager.h>

namespace kiln::compiler {

/// Gives an innermost loop a copy without its bounds checks, taken when all of them are sure to pass.
struct VersionCheckedLoops : llvm::PassInfoMixin<VersionCheckedLoops> {
  static llvm::PreservedAnalyses run(llvm::Function& function, llvm::FunctionAnalysisManager& analyses);
};

} // namespace kiln::compiler

#pragma once

#include <llvm/IR/PassManager.h>

namespace kiln::compiler {

/// Unrolls the small loops of unknown length that NVIDIA's assembler would leave waiting for one load at a
/// time. An inner loop is often short, and spends its time in the remainder, which the assembler leaves
/// rolled.
struct UnrollSmallLoops : llvm::PassInfoMixin<UnrollSmallLoops> {
  /// Also those that step by more than one, as over a grid. It slows a compile, and so is for variants.
  bool takes_strided = false;

  llvm::PreservedAnalyses run(llvm::Function& function, llvm::FunctionAnalysisManager& analyses) const;
};

} // namespace kiln::compiler

#pragma once

#include <llvm/IR/PassManager.h>

namespace kiln::compiler {

/// Unrolls the small loops of unknown length that NVIDIA's assembler would leave waiting for one load at a
/// time. An inner loop is often short, and spends its time in the remainder, which the assembler leaves
/// rolled.
struct UnrollSmallLoops : llvm::PassInfoMixin<UnrollSmallLoops> {
  /// Nobody waits for a variant, and so its loops that step by more than one are unrolled too. In any other
  /// kernel a loop with many loads is marked to stay rolled, which can spare the assembler a third of its
  /// time.
  bool is_variant = false;

  llvm::PreservedAnalyses run(llvm::Function& function, llvm::FunctionAnalysisManager& analyses) const;
};

} // namespace kiln::compiler

#pragma once

#include <llvm/Transforms/Scalar/LoopPassManager.h>

namespace kiln::compiler {

/// Asks for loops of known length to be unrolled whole, up to a size far past LLVM's own limit. That is what
/// lets their accesses merge. On a GPU, longer ones are to be unrolled in part.
struct MarkShortLoops : llvm::PassInfoMixin<MarkShortLoops> {
  static llvm::PreservedAnalyses run(llvm::Loop& loop, llvm::LoopAnalysisManager& analyses,
                                     llvm::LoopStandardAnalysisResults& results, llvm::LPMUpdater& updater);
};

} // namespace kiln::compiler

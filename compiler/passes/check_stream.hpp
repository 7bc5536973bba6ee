#pragma once

#include "passes/ir_utilities.hpp"

#include <llvm/IR/PassManager.h>

namespace kiln::compiler {

llvm::Value* load_failed_launch(llvm::IRBuilder<>& builder, const StructAccess& header,
                                unsigned address_space = 0);
/// A launch's own failure does not count, so all its threads agree and none is left at a barrier.
llvm::Value* is_skipped(llvm::IRBuilder<>& builder, const StructAccess& header, llvm::Value* failed_launch);

/// Makes a GPU kernel do nothing after an earlier launch on its stream has failed. Runs after optimisation.
struct CheckStream : llvm::PassInfoMixin<CheckStream> {
  static llvm::PreservedAnalyses run(llvm::Function& function, llvm::FunctionAnalysisManager& analyses);
};

} // namespace kiln::compiler

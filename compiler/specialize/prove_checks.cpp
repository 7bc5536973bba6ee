#include "specialize/prove_checks.hpp"

#include "passes/checks.hpp"

#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/Constants.h>

namespace kiln::compiler {

llvm::PreservedAnalyses ProveChecks::run(llvm::Function& function, llvm::FunctionAnalysisManager& analyses) {
  llvm::ScalarEvolution& evolution = analyses.getResult<llvm::ScalarEvolutionAnalysis>(function);
  Checks checks;
  for (llvm::BasicBlock& block : function)
    add_checks(block, checks);
  checks.remove_if([&](const auto& check) {
    const auto& [comparison, expected] = check;
    return !evolution.isKnownPredicate(
        expected ? comparison->getPredicate() : comparison->getInversePredicate(),
        evolution.getSCEV(comparison->getOperand(0)), evolution.getSCEV(comparison->getOperand(1)));
  });
  for (const auto& [comparison, expected] : checks)
    comparison->replaceAllUsesWith(llvm::ConstantInt::getBool(function.getContext(), expected));
  return checks.empty() ? llvm::PreservedAnalyses::all() : llvm::PreservedAnalyses::none();
}

} // namespace kiln::compiler

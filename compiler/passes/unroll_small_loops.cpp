#include "passes/unroll_small_loops.hpp"

#include "passes/ir_utilities.hpp"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

namespace kiln::compiler {
namespace {

bool is_small_reader(const llvm::Loop& loop) {
  constexpr std::size_t most_instructions = 32;
  const llvm::BasicBlock& body = *loop.getHeader();
  const auto is_call = [](const llvm::Instruction& instruction) {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    return call && (call->isConvergent() || call->getIntrinsicID() == llvm::Intrinsic::not_intrinsic);
  };
  return loop.getNumBlocks() == 1 && body.size() <= most_instructions &&
         llvm::hasUnrollTransformation(&loop) == llvm::TM_Unspecified &&
         llvm::any_of(body, llvm::IsaPred<llvm::LoadInst>) && llvm::none_of(body, is_call);
}

bool has_many_loads(const llvm::Loop& loop) {
  constexpr long enough = 6;
  long loads = 0;
  for (const llvm::BasicBlock* block : loop.blocks())
    loads += llvm::count_if(*block, llvm::IsaPred<llvm::LoadInst>);
  return loop.isInnermost() && loads >= enough &&
         llvm::hasUnrollTransformation(&loop) == llvm::TM_Unspecified;
}

bool has_constant_stride(const llvm::Loop& loop, llvm::ScalarEvolution& evolution) {
  const llvm::SCEV* count = evolution.getBackedgeTakenCount(&loop);
  return !llvm::isa<llvm::SCEVCouldNotCompute>(count) &&
         llvm::SCEVExprContains(count, [](const llvm::SCEV* part) {
           const auto* quotient = llvm::dyn_cast<llvm::SCEVUDivExpr>(part);
           return quotient && llvm::isa<llvm::SCEVConstant>(quotient->getRHS());
         });
}

} // namespace

llvm::PreservedAnalyses UnrollSmallLoops::run(llvm::Function& function,
                                              llvm::FunctionAnalysisManager& analyses) const {
  auto& loops = analyses.getResult<llvm::LoopAnalysis>(function);
  auto& evolution = analyses.getResult<llvm::ScalarEvolutionAnalysis>(function);
  bool has_changed = false;
  for (llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (!is_variant && has_many_loads(*loop))
      loop->setLoopAlreadyUnrolled();
    if (!is_small_reader(*loop) || evolution.getSmallConstantTripCount(loop) != 0)
      continue;
    if (loop->isOutermost() && !(is_variant && has_constant_stride(*loop, evolution)))
      continue;
    llvm::UnrollLoopOptions options{};
    options.Count = 4;
    options.Runtime = true;
    options.UnrollRemainder = true;
    options.AllowExpensiveTripCount = true;
    const llvm::LoopUnrollResult result = llvm::UnrollLoop(
        loop, options, &loops, &evolution, &analyses.getResult<llvm::DominatorTreeAnalysis>(function),
        &analyses.getResult<llvm::AssumptionAnalysis>(function),
        &analyses.getResult<llvm::TargetIRAnalysis>(function),
        &analyses.getResult<llvm::OptimizationRemarkEmitterAnalysis>(function), true);
    has_changed |= result != llvm::LoopUnrollResult::Unmodified;
    if (result == llvm::LoopUnrollResult::PartiallyUnrolled)
      loop->setLoopAlreadyUnrolled();
  }
  return has_changed ? llvm::PreservedAnalyses::none() : llvm::PreservedAnalyses::all();
}

} // namespace kiln::compiler

#include "specialize/mark_short_loops.hpp"

#include "passes/ir_utilities.hpp"

#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include <numeric>

namespace kiln::compiler {

llvm::PreservedAnalyses MarkShortLoops::run(llvm::Loop& loop, llvm::LoopAnalysisManager& /*analyses*/,
                                            llvm::LoopStandardAnalysisResults& results,
                                            llvm::LPMUpdater& /*updater*/) {
  constexpr std::uint64_t most_iterations = 64;
  constexpr unsigned most_copies = 8;
  constexpr std::uint64_t most_instructions = 3000;
  // A call of the math library is not yet inlined.
  constexpr std::uint64_t call_size = 30;
  // The CPU's loop over threads is for the vectoriser.
  if (!loop.isInnermost() || !loop.getLoopLatch() ||
      llvm::hasUnrollTransformation(&loop) != llvm::TM_Unspecified ||
      llvm::findOptionMDForLoop(&loop, "llvm.loop.parallel_accesses"))
    return llvm::PreservedAnalyses::all();
  std::uint64_t size = 0;
  for (const llvm::BasicBlock* block : loop.blocks())
    for (const llvm::Instruction& instruction : *block) {
      const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
      size += call && call->getIntrinsicID() == llvm::Intrinsic::not_intrinsic ? call_size : 1;
    }

  const unsigned iterations = results.SE.getSmallConstantTripCount(&loop, loop.getLoopLatch());
  if (iterations != 0 && iterations <= most_iterations && iterations * size <= most_instructions)
    loop.setLoopID(
        with_loop_option(loop.getHeader()->getContext(), loop.getLoopID(), "llvm.loop.unroll.full"));
  else if (const unsigned copies = std::gcd(iterations, most_copies);
           iterations != 0 && copies > 1 && copies * size <= most_instructions / 4 &&
           loop.getHeader()->getModule()->getTargetTriple().isGPU())
    llvm::addStringMetadataToLoop(&loop, "llvm.loop.unroll.count", copies);
  return llvm::PreservedAnalyses::all();
}

} // namespace kiln::compiler

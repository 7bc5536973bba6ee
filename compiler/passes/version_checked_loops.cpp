// A bounds check keeps a loop from vectorising. Most compare an index that moves by a fixed step against a
// fixed size, and such a check passes in every iteration if it passes in the first and the last. That is
// tested before the loop, in a width at which wrapping is seen.
#include "passes/version_checked_loops.hpp"

#include "passes/checks.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include <bit>

namespace kiln::compiler {
namespace {

Checks checks_in(const llvm::Loop& loop) {
  Checks checks;
  for (llvm::BasicBlock* block : loop.blocks())
    if (block != loop.getLoopLatch())
      add_checks(*block, checks);
  checks.remove_if(
      [&](const auto& check) { return !loop.contains(check.first) || check.first->isEquality(); });
  return checks;
}

class LoopVersioner {
public:
  LoopVersioner(llvm::Loop& loop, llvm::ScalarEvolution& evolution)
      : loop_(loop), evolution_(evolution), predicated_(evolution, loop), expander_(evolution, "check"),
        builder_(loop.getLoopPreheader()->getTerminator()),
        last_iteration_(evolution.getExitCount(&loop, loop.getLoopLatch())) {}

  void run(llvm::LoopInfo& loops, llvm::DominatorTree& dominators) {
    if (llvm::isa<llvm::SCEVCouldNotCompute>(last_iteration_) || !can_expand(last_iteration_))
      return;
    Checks checks = checks_in(loop_);
    checks.remove_if([&](const auto& check) { return !require_always(*check.first, check.second); });
    if (checks.empty())
      return;
    // These say that an index which the source narrowed to `int` does not wrap.
    conditions_.push_back(builder_.CreateNot(
        expander_.expandCodeForPredicate(&predicated_.getPredicate(), &*builder_.GetInsertPoint())));
    add_checked_copy(builder_.CreateFreeze(builder_.CreateAnd(conditions_)), loops, dominators);
    evolution_.forgetTopmostLoop(&loop_);
    for (const auto& [comparison, expected] : checks)
      comparison->replaceAllUsesWith(builder_.getInt1(expected));
  }

private:
  [[nodiscard]] bool can_expand(const llvm::SCEV* value) const {
    return expander_.isSafeToExpandAt(value, &*builder_.GetInsertPoint());
  }

  /// Frozen, because the loop might never have come to the check that would have used a poison value.
  llvm::Value* expand(const llvm::SCEV* value) {
    return builder_.CreateFreeze(expander_.expandCodeFor(value, value->getType(), builder_.GetInsertPoint()));
  }

  /// Requires that it fits the index's type as a signed number, unless the operands' ranges prove that.
  llvm::Value* last_index(llvm::Value* first, const llvm::SCEV* start, const llvm::SCEV* step) {
    const unsigned count_bits = evolution_.getUnsignedRange(last_iteration_).getActiveBits();
    const unsigned bits = 1 + std::max(evolution_.getSignedRange(start).getMinSignedBits(),
                                       evolution_.getSignedRange(step).getMinSignedBits() + count_bits);
    llvm::Type* type = first->getType();
    llvm::Type* wide = bits <= type->getIntegerBitWidth() ? type : builder_.getIntNTy(std::bit_ceil(bits));
    llvm::Value* distance = builder_.CreateMul(builder_.CreateSExt(expand(step), wide),
                                               builder_.CreateZExtOrTrunc(expand(last_iteration_), wide));
    llvm::Value* wide_last = builder_.CreateAdd(builder_.CreateSExt(first, wide), distance);
    llvm::Value* last = builder_.CreateTrunc(wide_last, type);
    conditions_.push_back(builder_.CreateICmpEQ(builder_.CreateSExt(last, wide), wide_last));
    return last;
  }

  bool require_always(llvm::ICmpInst& comparison, bool expected) {
    llvm::ICmpInst::Predicate predicate =
        expected ? comparison.getPredicate() : comparison.getInversePredicate();
    llvm::Value* index = comparison.getOperand(0);
    llvm::Value* limit = comparison.getOperand(1);
    if (!evolution_.isLoopInvariant(evolution_.getSCEV(limit), &loop_)) {
      std::swap(index, limit);
      predicate = llvm::ICmpInst::getSwappedPredicate(predicate);
    }
    const llvm::SCEV* bound = evolution_.getSCEV(limit);
    if (!evolution_.isLoopInvariant(bound, &loop_))
      return false;

    const llvm::SCEV* start = evolution_.getSCEV(index);
    const llvm::SCEV* step = evolution_.getZero(index->getType());
    if (!evolution_.isLoopInvariant(start, &loop_)) {
      const llvm::SCEVAddRecExpr* recurrence = predicated_.getAsAddRec(index);
      if (!recurrence || recurrence->getLoop() != &loop_ || !recurrence->isAffine())
        return false;
      start = recurrence->getStart();
      step = recurrence->getStepRecurrence(evolution_);
    }
    if (!can_expand(bound) || !can_expand(start) || !can_expand(step))
      return false;

    llvm::Value* first = expand(start);
    llvm::Value* last = last_index(first, start, step);
    // Compared without sign, an index that passes through zero wraps.
    if (!comparison.isSigned())
      conditions_.push_back(builder_.CreateIsNotNeg(builder_.CreateXor(first, last)));
    conditions_.push_back(builder_.CreateICmp(predicate, first, expand(bound)));
    conditions_.push_back(builder_.CreateICmp(predicate, last, expand(bound)));
    return true;
  }

  void add_checked_copy(llvm::Value* all_pass, llvm::LoopInfo& loops, llvm::DominatorTree& dominators) {
    llvm::BasicBlock* test = loop_.getLoopPreheader();
    llvm::BasicBlock* preheader = llvm::SplitBlock(test, test->getTerminator(), &dominators, &loops);
    llvm::ValueToValueMapTy copies;
    llvm::SmallVector<llvm::BasicBlock*> blocks;
    llvm::Loop* checked =
        llvm::cloneLoopWithPreheader(preheader, test, &loop_, copies, "", &loops, &dominators, blocks);
    llvm::remapInstructionsInBlocks(blocks, copies);
    // The copy is rarely run, and is not worth the time to unroll.
    checked->setLoopAlreadyUnrolled();
    llvm::ReplaceInstWithInst(test->getTerminator(),
                              llvm::BranchInst::Create(preheader, checked->getLoopPreheader(), all_pass));

    llvm::SmallVector<llvm::BasicBlock*> exits;
    loop_.getUniqueExitBlocks(exits);
    for (llvm::BasicBlock* exit : exits)
      for (llvm::PHINode& phi : exit->phis())
        for (const unsigned edge : llvm::seq(phi.getNumIncomingValues())) {
          llvm::Value* copy = copies.lookup(phi.getIncomingValue(edge));
          phi.addIncoming(copy ? copy : phi.getIncomingValue(edge),
                          llvm::cast<llvm::BasicBlock>(copies[phi.getIncomingBlock(edge)]));
          evolution_.forgetValue(&phi);
        }
    dominators.recalculate(*test->getParent());
    evolution_.forgetBlockAndLoopDispositions();
  }

  llvm::Loop& loop_;
  llvm::ScalarEvolution& evolution_;
  llvm::PredicatedScalarEvolution predicated_;
  llvm::SCEVExpander expander_;
  llvm::IRBuilder<> builder_;
  const llvm::SCEV* last_iteration_;
  std::vector<llvm::Value*> conditions_;
};

} // namespace

llvm::PreservedAnalyses VersionCheckedLoops::run(llvm::Function& function,
                                                 llvm::FunctionAnalysisManager& analyses) {
  llvm::LoopInfo& loops = analyses.getResult<llvm::LoopAnalysis>(function);
  llvm::DominatorTree& dominators = analyses.getResult<llvm::DominatorTreeAnalysis>(function);
  llvm::ScalarEvolution& evolution = analyses.getResult<llvm::ScalarEvolutionAnalysis>(function);
  for (llvm::Loop* loop : loops.getLoopsInPreorder())
    if (loop->isInnermost() && loop->isLoopSimplifyForm() && loop->isRotatedForm() &&
        loop->isLCSSAForm(dominators) && loop->isSafeToClone() &&
        !llvm::findOptionMDForLoop(loop, rare_loop_option))
      LoopVersioner(*loop, evolution).run(loops, dominators);
  return llvm::PreservedAnalyses::none();
}

} // namespace kiln::compiler

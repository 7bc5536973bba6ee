#include "passes/checks.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/IR/ProfDataUtils.h>

namespace kiln::compiler {
namespace {

void add_comparisons(llvm::Value* condition, bool expected, Checks& checks) {
  using namespace llvm::PatternMatch;
  llvm::Value* left = nullptr;
  llvm::Value* right = nullptr;
  if (expected ? match(condition, m_LogicalAnd(m_Value(left), m_Value(right)))
               : match(condition, m_LogicalOr(m_Value(left), m_Value(right)))) {
    add_comparisons(left, expected, checks);
    add_comparisons(right, expected, checks);
  } else if (auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(condition);
             comparison && comparison->getOperand(0)->getType()->isIntegerTy() &&
             // LLVM writes `0 < size` as an inequality.
             (comparison->isRelational() ||
              expected == (comparison->getPredicate() == llvm::ICmpInst::ICMP_NE))) {
    checks.insert({comparison, expected});
  }
}

} // namespace

std::optional<bool> usual_outcome(const llvm::BasicBlock& block) {
  constexpr std::uint64_t bias = 20;
  const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator());
  std::uint64_t taken = 0;
  std::uint64_t not_taken = 0;
  if (branch && branch->isConditional() && llvm::extractBranchWeights(*branch, taken, not_taken) &&
      std::max(taken, not_taken) > bias * std::min(taken, not_taken))
    return taken > not_taken;
  return std::nullopt;
}

void add_checks(llvm::BasicBlock& block, Checks& checks) {
  if (const std::optional<bool> expected = usual_outcome(block))
    add_comparisons(llvm::cast<llvm::BranchInst>(block.getTerminator())->getCondition(), *expected, checks);
}

std::vector<llvm::BasicBlock*> usual_blocks(llvm::Function& function) {
  llvm::SetVector<llvm::BasicBlock*, std::vector<llvm::BasicBlock*>> blocks;
  blocks.insert(&function.getEntryBlock());
  for (std::size_t next = 0; next < blocks.size(); ++next)
    if (const std::optional<bool> expected = usual_outcome(*blocks[next]))
      blocks.insert(blocks[next]->getTerminator()->getSuccessor(*expected ? 0 : 1));
    else
      blocks.insert_range(llvm::successors(blocks[next]));
  return blocks.takeVector();
}

} // namespace kiln::compiler

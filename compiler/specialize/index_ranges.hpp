#pragma once

#include "specialize/linear_sum.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IRBuilder.h>

#include <map>

namespace kiln::compiler {

/// Of indices that differ by constants and have one limit, only the least and the greatest need a test.
class IndexRanges {
public:
  explicit IndexRanges(llvm::IRBuilder<>& builder) : builder_(builder) {}

  /// False for another kind of check.
  bool add(llvm::Value* check, bool expected) {
    auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(check);
    if (!comparison || comparison->getOperand(0)->getType()->getScalarSizeInBits() < 32)
      return false;
    const auto predicate = expected ? comparison->getPredicate() : comparison->getInversePredicate();
    if (predicate != llvm::ICmpInst::ICMP_ULT && predicate != llvm::ICmpInst::ICMP_UGT)
      return false;
    const unsigned index = predicate == llvm::ICmpInst::ICMP_ULT ? 0 : 1;
    const LinearSum sum(comparison->getOperand(index), comparison->getDataLayout());
    const End end{.index = comparison->getOperand(index), .offset = static_cast<std::int64_t>(sum.constant)};
    if (!llvm::isIntN(end.index->getType()->getScalarSizeInBits() - 2, end.offset))
      return false;
    const Key key{comparison->getOperand(1 - index), sum.terms};
    auto& [least, greatest] = ranges_.insert({key, {end, end}}).first->second;
    least = end.offset < least.offset ? end : least;
    greatest = end.offset > greatest.offset ? end : greatest;
    return true;
  }

  void add_conditions(std::vector<llvm::Value*>& conditions) const {
    for (const auto& [key, range] : ranges_) {
      conditions.push_back(builder_.CreateICmpULT(range.second.index, key.first));
      // Then none between them has wrapped.
      if (range.first.index != range.second.index)
        conditions.push_back(builder_.CreateICmpULE(range.first.index, range.second.index));
    }
  }

private:
  /// The limit, and the index's terms.
  using Key = std::pair<llvm::Value*, LinearSum::Terms>;
  struct End {
    llvm::Value* index;
    std::int64_t offset;
  };

  llvm::IRBuilder<>& builder_;
  llvm::MapVector<Key, std::pair<End, End>, std::map<Key, unsigned>> ranges_;
};

} // namespace kiln::compiler

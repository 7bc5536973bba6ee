#include "specialize/linear_sum.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/PatternMatch.h>

namespace kiln::compiler {

void LinearSum::add(llvm::Value* value, std::uint64_t factor, unsigned depth) {
  constexpr unsigned deepest = 16;
  if (const auto* number = llvm::dyn_cast<llvm::ConstantInt>(value); number && number->getBitWidth() <= 64)
    constant += factor * number->getSExtValue();
  else if (depth == deepest || !split(value, factor, depth + 1))
    terms[value] += factor;
}

bool LinearSum::split(llvm::Value* value, std::uint64_t factor, unsigned depth) {
  using namespace llvm::PatternMatch;
  if (auto* step = llvm::dyn_cast<llvm::GEPOperator>(value)) {
    llvm::SmallMapVector<llvm::Value*, llvm::APInt, 4> indices;
    llvm::APInt offset(64, 0);
    if (layout_.getIndexTypeSizeInBits(step->getType()) != 64 ||
        !step->collectOffset(layout_, 64, indices, offset))
      return false;
    constant += factor * offset.getZExtValue();
    add(step->getPointerOperand(), factor, depth);
    for (const auto& [index, scale] : indices)
      add(index, factor * scale.getZExtValue(), depth);
    return true;
  }
  if (!value->getType()->isIntegerTy() || value->getType()->getIntegerBitWidth() > 64)
    return false;
  const auto* arithmetic = llvm::dyn_cast<llvm::OverflowingBinaryOperator>(value);
  if (arithmetic && !arithmetic->hasNoSignedWrap() && !value->getType()->isIntegerTy(64))
    return false;
  llvm::Value* left = nullptr;
  llvm::Value* right = nullptr;
  const llvm::APInt* number = nullptr;
  if (match(value, m_AddLike(m_Value(left), m_Value(right))))
    add(right, factor, depth);
  else if (match(value, m_Sub(m_Value(left), m_Value(right))))
    add(right, -factor, depth);
  else if (match(value, m_Mul(m_Value(left), m_APInt(number))))
    factor *= number->getSExtValue();
  else if (match(value, m_Shl(m_Value(left), m_APInt(number))))
    factor <<= number->getLimitedValue(63);
  else if (!match(value, m_SExtLike(m_Value(left))))
    return false;
  add(left, factor, depth);
  return true;
}

} // namespace kiln::compiler

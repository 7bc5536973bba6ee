#include "passes/settle_arithmetic.hpp"

#include "passes/ir_utilities.hpp"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#include <cmath>

namespace kiln::compiler {
namespace {

bool is_float_or_double(const llvm::Value* value) {
  return value->getType()->getScalarType()->isFloatTy() || value->getType()->getScalarType()->isDoubleTy();
}

llvm::Instruction* as_product(llvm::Value* value) {
  auto* product = llvm::dyn_cast<llvm::Instruction>(value);
  return product && product->getOpcode() == llvm::Instruction::FMul && product->hasAllowContract() ? product
                                                                                                   : nullptr;
}

void fuse(llvm::BinaryOperator& sum) {
  const bool subtracts = sum.getOpcode() == llvm::Instruction::FSub;
  if ((!subtracts && sum.getOpcode() != llvm::Instruction::FAdd) || !sum.hasAllowContract() ||
      !is_float_or_double(&sum))
    return;
  llvm::Instruction* left = as_product(sum.getOperand(0));
  llvm::Instruction* right = as_product(sum.getOperand(1));
  const bool takes_right = right && (!left || (right->hasOneUse() && !left->hasOneUse()));
  llvm::Instruction* product = takes_right ? right : left;
  if (!product)
    return;
  llvm::IRBuilder<> builder(&sum);
  llvm::Value* factor = product->getOperand(0);
  llvm::Value* addend = sum.getOperand(takes_right ? 0 : 1);
  if (llvm::Value*& negated = takes_right ? factor : addend; subtracts)
    negated = builder.CreateFNeg(negated);
  replace_and_erase(sum, builder.CreateFMA(factor, product->getOperand(1), addend));
}

void decide(llvm::IntrinsicInst& call, bool fuses) {
  llvm::IRBuilder<> builder(&call);
  llvm::Value* a = call.getArgOperand(0);
  llvm::Value* b = call.getArgOperand(1);
  llvm::Value* c = call.getArgOperand(2);
  replace_and_erase(call,
                    fuses ? builder.CreateFMA(a, b, c) : builder.CreateFAdd(builder.CreateFMul(a, b), c));
}

/// Through a fence LLVM sees that a value is infinite, and converts that to zero.
llvm::Value* moved_on_nvidia(llvm::IRBuilder<>& builder, llvm::Value* value) {
  using namespace llvm::Intrinsic;
  if (const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(value->getType())) {
    llvm::Value* copy = llvm::PoisonValue::get(value->getType());
    for (unsigned lane = 0; lane < vector->getNumElements(); ++lane)
      copy = builder.CreateInsertElement(
          copy, moved_on_nvidia(builder, builder.CreateExtractElement(value, lane)), lane);
    return copy;
  }
  const unsigned bits = value->getType()->getScalarSizeInBits();
  const ID move = std::array{nvvm_move_i16, nvvm_move_i32, nvvm_move_i64}.at(bits / 32);
  llvm::CallInst* copy = builder.CreateIntrinsic(move, builder.CreateBitCast(value, builder.getIntNTy(bits)));
  copy->getCalledFunction()->setSpeculatable();
  return builder.CreateBitCast(copy, value->getType());
}

llvm::Value* opaque_copy(llvm::Value* value, llvm::Instruction& before) {
  llvm::IRBuilder<> builder(&before);
  const llvm::Triple& target = before.getModule()->getTargetTriple();
  if (target.isNVPTX())
    return moved_on_nvidia(builder, value);
  if (!target.isAMDGCN())
    return builder.CreateArithmeticFence(value, value->getType());
  // AMD's code generator gives a fence the wrong kind of register.
  llvm::CallInst* copy = builder.CreateCall(
      llvm::InlineAsm::get(llvm::FunctionType::get(value->getType(), value->getType(), false), "", "=v,0",
                           false),
      value);
  copy->setDoesNotAccessMemory();
  copy->setDoesNotThrow();
  copy->addFnAttr(llvm::Attribute::WillReturn);
  return copy;
}

} // namespace

void settle_contraction(llvm::Module& module, bool fuses) {
  for (llvm::Instruction* instruction : instructions_of<llvm::Instruction>(module))
    if (auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(instruction);
        call && call->getIntrinsicID() == llvm::Intrinsic::fmuladd)
      decide(*call, fuses);
    else if (auto* sum = llvm::dyn_cast<llvm::BinaryOperator>(instruction); sum && fuses)
      fuse(*sum);
  for (llvm::Instruction* instruction : instructions_of<llvm::Instruction>(module))
    if (llvm::isa<llvm::FPMathOperator>(instruction))
      instruction->setHasAllowContract(false);
}

void keep_from_folding(llvm::Module& module, llvm::function_ref<bool(const llvm::Instruction&)> is_inexact) {
  for (llvm::Instruction* instruction : instructions_of<llvm::Instruction>(module))
    if (is_inexact(*instruction))
      for (llvm::Use& operand : instruction->operands())
        if (operand->getType()->isFPOrFPVectorTy() && !llvm::isa<llvm::Constant>(operand))
          operand = opaque_copy(operand, *instruction);
}

bool is_conversion_to_integer(const llvm::Instruction& instruction) {
  return llvm::isa<llvm::FPToSIInst, llvm::FPToUIInst>(instruction);
}

void define_overflowing_conversions(llvm::Module& module) {
  for (llvm::CastInst* conversion : instructions_of<llvm::CastInst>(module)) {
    if (!is_conversion_to_integer(*conversion))
      continue;
    llvm::IRBuilder<> builder(conversion);
    llvm::Value* value = conversion->getOperand(0);
    // A narrow result is the low part of an `int`, and an `unsigned` that of a `long`.
    const unsigned wanted = conversion->getType()->getScalarSizeInBits();
    const bool is_unsigned = llvm::isa<llvm::FPToUIInst>(conversion);
    const unsigned bits = std::max(is_unsigned && wanted == 32 ? 64U : 32U, wanted);
    llvm::Type* type = conversion->getType()->getWithNewBitWidth(bits);
    const auto number = [&](double limit) { return llvm::ConstantFP::get(value->getType(), limit); };
    const double limit = std::ldexp(1, static_cast<int>(bits) - 1);
    llvm::Value* result = builder.CreateSelect(
        builder.CreateFCmpOLT(builder.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, value), number(limit)),
        builder.CreateFPToSI(value, type), llvm::ConstantInt::get(type, llvm::APInt::getSignMask(bits)));
    if (is_unsigned && wanted == bits)
      result = builder.CreateSelect(builder.CreateAnd(builder.CreateFCmpOGE(value, number(limit)),
                                                      builder.CreateFCmpOLT(value, number(2 * limit))),
                                    builder.CreateFPToUI(value, type), result);
    replace_and_erase(*conversion, builder.CreateTrunc(result, conversion->getType()));
  }
}

} // namespace kiln::compiler

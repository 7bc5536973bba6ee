// LLVM's back end takes an i24 for an i32, and so would compute and store other bits. Here each odd width
// is held in 64 bits, of which the upper ones are zero.
#include "targets/spirv.hpp"

#include "passes/ir_utilities.hpp"

#include <kiln/error.hpp>

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace kiln::compiler::spirv {
namespace {

bool is_odd(const llvm::Value* value) {
  return value->getType()->isIntegerTy() &&
         !llvm::is_contained({1U, 8U, 16U, 32U, 64U}, value->getType()->getIntegerBitWidth());
}

/// PoCL lacks SPIR-V's instructions for a carry.
void expand_overflow(llvm::WithOverflowInst& call) {
  llvm::IRBuilder<> builder(&call);
  llvm::Value* a = call.getLHS();
  llvm::Value* b = call.getRHS();
  llvm::Value* result = builder.CreateBinOp(call.getBinaryOp(), a, b);
  llvm::Value* overflows = nullptr;
  if (call.getBinaryOp() == llvm::Instruction::Mul) {
    const auto magnitude = [&](llvm::Value* value) {
      return call.isSigned()
                 ? builder.CreateSelect(builder.CreateIsNeg(value), builder.CreateNeg(value), value)
                 : value;
    };
    const unsigned bits = a->getType()->getIntegerBitWidth();
    llvm::Value* most = call.isSigned()
                            ? builder.CreateAdd(builder.getInt(llvm::APInt::getSignedMaxValue(bits)),
                                                builder.CreateLShr(builder.CreateXor(a, b), bits - 1))
                            : builder.getInt(llvm::APInt::getMaxValue(bits));
    llvm::Value* divisor =
        builder.CreateBinaryIntrinsic(llvm::Intrinsic::umax, magnitude(a), builder.getIntN(bits, 1));
    overflows = builder.CreateAnd(builder.CreateIsNotNull(a),
                                  builder.CreateICmpUGT(magnitude(b), builder.CreateUDiv(most, divisor)));
  } else if (const bool adds = call.getBinaryOp() == llvm::Instruction::Add; call.isSigned()) {
    overflows = builder.CreateIsNeg(
        builder.CreateAnd(builder.CreateXor(result, a), builder.CreateXor(adds ? result : a, b)));
  } else {
    overflows = adds ? builder.CreateICmpULT(result, a) : builder.CreateICmpULT(a, b);
  }
  replace_pair(call, result, overflows);
}

llvm::Value* gather_bits(llvm::IRBuilder<>& builder, llvm::Type* type,
                         llvm::function_ref<llvm::Value*(unsigned)> bit) {
  llvm::Value* word = llvm::Constant::getNullValue(type);
  for (const unsigned place : llvm::seq(type->getIntegerBitWidth()))
    word = builder.CreateOr(word, builder.CreateShl(builder.CreateZExt(bit(place), type), place));
  return word;
}

void expand(llvm::Instruction& instruction) {
  llvm::IRBuilder<> builder(&instruction);
  llvm::Type* type = instruction.getType();
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  if (auto* checked = llvm::dyn_cast<llvm::WithOverflowInst>(&instruction))
    expand_overflow(*checked);
  else if (call && call->getIntrinsicID() == llvm::Intrinsic::bitreverse)
    replace_and_erase(instruction, gather_bits(builder, type, [&](unsigned place) {
                        return builder.CreateAnd(builder.CreateLShr(call->getArgOperand(0),
                                                                    type->getIntegerBitWidth() - 1 - place),
                                                 1);
                      }));
  else if (llvm::isa<llvm::BitCastInst>(instruction) && type->isIntegerTy() &&
           instruction.getOperand(0)->getType()->isIntOrIntVectorTy(1))
    replace_and_erase(instruction, gather_bits(builder, type, [&](unsigned place) {
                        return builder.CreateExtractElement(instruction.getOperand(0), place);
                      }));
}

/// SPIR-V's booleans have neither arithmetic nor an order.
void widen_boolean_arithmetic(llvm::Function& kernel) {
  for (llvm::Instruction* instruction : instructions_of<llvm::Instruction>(kernel)) {
    const auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(instruction);
    const auto* binary = llvm::dyn_cast<llvm::BinaryOperator>(instruction);
    const bool needs_numbers = comparison || (binary && !binary->isBitwiseLogicOp());
    if (!needs_numbers || !instruction->getOperand(0)->getType()->isIntegerTy(1))
      continue;
    llvm::IRBuilder<> builder(instruction);
    const auto operand = [&](unsigned index) {
      return builder.CreateIntCast(instruction->getOperand(index), builder.getInt32Ty(),
                                   comparison && comparison->isSigned());
    };
    llvm::Value* a = operand(0);
    llvm::Value* b = operand(1);
    replace_and_erase(*instruction, comparison
                                        ? builder.CreateICmp(comparison->getPredicate(), a, b)
                                        : builder.CreateTrunc(builder.CreateBinOp(binary->getOpcode(), a, b),
                                                              builder.getInt1Ty()));
  }
}

/// The back end would fold these itself, and lose the type.
void fold_extensions_of_truncations(llvm::Function& kernel) {
  for (llvm::CastInst* cast : instructions_of<llvm::CastInst>(kernel)) {
    llvm::Value* whole = cast->getOperand(0);
    if (!llvm::isa<llvm::ZExtInst, llvm::SExtInst>(cast) || !llvm::isa<llvm::TruncInst>(whole))
      continue;
    while (auto* cut = llvm::dyn_cast<llvm::TruncInst>(whole))
      whole = cut->getOperand(0);
    llvm::IRBuilder<> builder(cast);
    const unsigned spare = cast->getDestTy()->getScalarSizeInBits() - cast->getSrcTy()->getScalarSizeInBits();
    llvm::Value* raised = builder.CreateShl(builder.CreateZExtOrTrunc(whole, cast->getType()), spare);
    replace_and_erase(*cast, llvm::isa<llvm::SExtInst>(cast) ? builder.CreateAShr(raised, spare)
                                                             : builder.CreateLShr(raised, spare));
  }
}

class Widener : llvm::IRBuilder<> {
public:
  explicit Widener(llvm::Function& kernel) : IRBuilder(kernel.getContext()), kernel_(kernel) {}

  void run() {
    const std::vector<llvm::Instruction*> odd = instructions_with(kernel_, is_odd);
    for (llvm::Instruction* instruction : odd) {
      SetInsertPoint(instruction);
      llvm::Value* result = restate(*instruction);
      if (is_odd(instruction))
        wide_[instruction] = result;
      else if (!instruction->use_empty())
        instruction->replaceAllUsesWith(result);
    }
    for (llvm::Instruction* instruction : odd)
      if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(instruction))
        for (const auto [value, block] : llvm::zip(phi->incoming_values(), phi->blocks()))
          llvm::cast<llvm::PHINode>(wide_[phi])->addIncoming(zero_extended(value), block);
    erase_together(odd);
  }

private:
  llvm::Value* zero_extended(llvm::Value* value) {
    llvm::Value* known = wide_.lookup(value);
    return known ? known : CreateZExt(value, getInt64Ty());
  }

  llvm::Value* extended(llvm::Value* value, bool is_signed) {
    const unsigned spare = is_signed ? 64 - value->getType()->getIntegerBitWidth() : 0;
    return spare == 0 ? zero_extended(value) : CreateAShr(CreateShl(zero_extended(value), spare), spare);
  }

  llvm::Value* cut(llvm::Value* wide, const llvm::Instruction& like) {
    return is_odd(&like) ? CreateAnd(wide, llvm::maxUIntN(like.getType()->getIntegerBitWidth()))
                         : CreateTrunc(wide, like.getType());
  }

  llvm::Value* restate_access(llvm::Instruction& access) {
    llvm::Value* loaded = getInt64(0);
    for (const std::uint64_t byte :
         llvm::seq(access.getDataLayout().getTypeStoreSize(access.getAccessType()).getFixedValue())) {
      llvm::Value* address = CreatePtrAdd(llvm::getLoadStorePointerOperand(&access), getInt64(byte));
      if (llvm::isa<llvm::LoadInst>(access))
        loaded =
            CreateOr(loaded, CreateShl(CreateZExt(CreateLoad(getInt8Ty(), address), getInt64Ty()), 8 * byte));
      else
        CreateStore(CreateTrunc(CreateLShr(zero_extended(access.getOperand(0)), 8 * byte), getInt8Ty()),
                    address);
    }
    return llvm::isa<llvm::LoadInst>(access) ? cut(loaded, access) : nullptr;
  }

  /// Null if it is not one of those that the optimiser narrows.
  llvm::Value* restate_intrinsic(const llvm::IntrinsicInst& call) {
    using namespace llvm::Intrinsic;
    if (const auto* extreme = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&call))
      return CreateBinaryIntrinsic(call.getIntrinsicID(), extended(extreme->getLHS(), extreme->isSigned()),
                                   extended(extreme->getRHS(), extreme->isSigned()));
    llvm::Value* operand = call.getArgOperand(0);
    const unsigned bits = operand->getType()->getScalarSizeInBits();
    switch (call.getIntrinsicID()) {
    case llvm::Intrinsic::abs:
      return CreateBinaryIntrinsic(llvm::Intrinsic::abs, extended(operand, true), getFalse());
    case bswap:
      return CreateLShr(CreateUnaryIntrinsic(bswap, zero_extended(operand)), 64 - bits);
    case ctpop:
      return CreateUnaryIntrinsic(ctpop, zero_extended(operand));
    case ctlz:
      return CreateSub(CreateBinaryIntrinsic(ctlz, zero_extended(operand), getFalse()), getInt64(64 - bits));
    case cttz:
      return CreateBinaryIntrinsic(cttz, CreateOr(zero_extended(operand), 1ULL << bits), getFalse());
    default:
      return nullptr;
    }
  }

  llvm::Value* restate(llvm::Instruction& instruction) {
    using Op = llvm::Instruction;
    const unsigned opcode = instruction.getOpcode();
    const auto operand = [&](unsigned index, bool is_signed = false) {
      return extended(instruction.getOperand(index), is_signed);
    };
    if (const auto* binary = llvm::dyn_cast<llvm::BinaryOperator>(&instruction)) {
      const bool divides_signed = opcode == Op::SDiv || opcode == Op::SRem;
      return cut(CreateBinOp(binary->getOpcode(), operand(0, divides_signed || opcode == Op::AShr),
                             operand(1, divides_signed)),
                 instruction);
    }
    if (const auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(&instruction))
      return CreateICmp(comparison->getPredicate(), operand(0, comparison->isSigned()),
                        operand(1, comparison->isSigned()));
    if (const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction))
      if (llvm::Value* wide = restate_intrinsic(*call))
        return cut(wide, instruction);
    switch (opcode) {
    case Op::Trunc:
    case Op::ZExt:
    case Op::SExt:
    case Op::Freeze:
      return cut(operand(0, opcode == Op::SExt), instruction);
    case Op::UIToFP:
    case Op::SIToFP:
      return CreateSIToFP(operand(0, opcode == Op::SIToFP), instruction.getType());
    case Op::Select:
      return CreateSelect(instruction.getOperand(0), operand(1), operand(2));
    case Op::PHI:
      return CreatePHI(getInt64Ty(), 2);
    case Op::Load:
    case Op::Store:
      return restate_access(instruction);
    default:
      refuse_width(instruction);
    }
  }

  llvm::Function& kernel_;
  llvm::DenseMap<const llvm::Value*, llvm::Value*> wide_;
};

} // namespace

std::vector<llvm::Instruction*> instructions_with(llvm::Function& kernel,
                                                  bool (*matches)(const llvm::Value*)) {
  std::vector<llvm::Instruction*> found;
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&kernel))
    for (llvm::Instruction& instruction : *block)
      if (matches(&instruction) || llvm::any_of(instruction.operand_values(), matches))
        found.push_back(&instruction);
  return found;
}

void erase_together(llvm::ArrayRef<llvm::Instruction*> instructions) {
  for (llvm::Instruction* instruction : instructions)
    instruction->dropAllReferences();
  for (llvm::Instruction* instruction : instructions)
    instruction->eraseFromParent();
}

void refuse_width(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  throw CompileError("OpenCL lacks integers of the width that this kernel needs for a " +
                     (call ? call->getCalledFunction()->getName().str() : instruction.getOpcodeName()));
}

void lower_integers(llvm::Function& kernel) {
  for (const llvm::WeakVH& instruction :
       llvm::to_vector_of<llvm::WeakVH>(instructions_of<llvm::Instruction>(kernel)))
    if (instruction)
      expand(*llvm::cast<llvm::Instruction>(instruction));
  split_wide_integers(kernel);
  widen_boolean_arithmetic(kernel);
  Widener(kernel).run();
  fold_extensions_of_truncations(kernel);
}

} // namespace kiln::compiler::spirv

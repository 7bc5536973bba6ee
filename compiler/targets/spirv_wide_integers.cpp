// The optimiser invents integers of more than 64 bits, to move a struct or for the closed form of a loop's
// sum. Here each becomes its low 64 bits and the rest, until none is left.
#include "targets/spirv.hpp"

#include "passes/ir_utilities.hpp"

namespace kiln::compiler::spirv {
namespace {

using Op = llvm::Instruction;
constexpr int low_bits = 64;

bool is_wide(const llvm::Value* value) {
  return value->getType()->isIntegerTy() && value->getType()->getIntegerBitWidth() > low_bits;
}

struct Halves {
  llvm::Value* low = nullptr;
  llvm::Value* high = nullptr;
};

class Splitter : llvm::IRBuilder<> {
public:
  explicit Splitter(llvm::LLVMContext& context) : IRBuilder(context) {}

  void run(llvm::ArrayRef<llvm::Instruction*> instructions) {
    for (llvm::Instruction* instruction : instructions) {
      SetInsertPoint(instruction);
      if (is_wide(instruction)) {
        const Halves halves = split(*instruction);
        halves_[instruction] = halves;
      } else {
        restate_user(*instruction);
      }
    }
    for (llvm::Instruction* instruction : instructions)
      if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(instruction))
        for (const auto [value, block] : llvm::zip(phi->incoming_values(), phi->blocks())) {
          const Halves incoming = halves_of(value);
          llvm::cast<llvm::PHINode>(halves_[phi].low)->addIncoming(incoming.low, block);
          llvm::cast<llvm::PHINode>(halves_[phi].high)->addIncoming(incoming.high, block);
        }
    erase_together(instructions);
  }

private:
  llvm::Type* high_type(const llvm::Value* value) {
    return getIntNTy(value->getType()->getIntegerBitWidth() - low_bits);
  }

  Halves halves_of(llvm::Value* value) {
    if (const auto* number = llvm::dyn_cast<llvm::ConstantInt>(value))
      return {getInt(number->getValue().trunc(low_bits)),
              getInt(number->getValue().extractBits(number->getBitWidth() - low_bits, low_bits))};
    if (llvm::isa<llvm::ConstantExpr>(value))
      refuse_width(*GetInsertPoint());
    // What is left is undefined, and may be anything.
    return halves_.lookup_or(value, Halves{getInt64(0), llvm::Constant::getNullValue(high_type(value))});
  }

  /// `value` moved up by `places`, or down if that is negative, as a `type`.
  llvm::Value* moved(llvm::Value* value, long places, llvm::Type* type) {
    const unsigned bits = std::max(value->getType()->getIntegerBitWidth(), type->getIntegerBitWidth());
    if (std::cmp_greater_equal(std::abs(places), bits))
      return llvm::Constant::getNullValue(type);
    value = CreateZExt(value, getIntNTy(bits));
    return CreateTrunc(places < 0 ? CreateLShr(value, -places) : CreateShl(value, places), type);
  }

  llvm::Value* high_product(llvm::Value* a, llvm::Value* b) {
    const auto low = [this](llvm::Value* word) { return CreateAnd(word, UINT32_MAX); };
    const auto high = [this](llvm::Value* word) { return CreateLShr(word, 32); };
    llvm::Value* first = CreateAdd(CreateMul(high(a), low(b)), high(CreateMul(low(a), low(b))));
    llvm::Value* second = CreateAdd(CreateMul(low(a), high(b)), low(first));
    return CreateAdd(CreateAdd(CreateMul(high(a), high(b)), high(first)), high(second));
  }

  Halves split_binary(const llvm::BinaryOperator& operation) {
    const Op::BinaryOps opcode = operation.getOpcode();
    const Halves a = halves_of(operation.getOperand(0));
    const Halves b = halves_of(operation.getOperand(1));
    llvm::Type* type = high_type(&operation);
    const auto as_high = [&](llvm::Value* value) { return CreateZExtOrTrunc(value, type); };
    if (const auto* amount = llvm::dyn_cast<llvm::ConstantInt>(b.low); amount && operation.isLogicalShift()) {
      const long places = amount->getSExtValue() * (opcode == Op::Shl ? 1 : -1);
      return {CreateOr(moved(a.low, places, getInt64Ty()), moved(a.high, places + low_bits, getInt64Ty())),
              CreateOr(moved(a.low, places - low_bits, type), moved(a.high, places, type))};
    }
    if (operation.isShift() || operation.isIntDivRem())
      refuse_width(operation);
    llvm::Value* low = CreateBinOp(opcode, a.low, b.low);
    if (opcode == Op::Mul)
      return {low,
              CreateAdd(as_high(high_product(a.low, b.low)),
                        CreateAdd(CreateMul(as_high(a.low), b.high), CreateMul(a.high, as_high(b.low))))};
    llvm::Value* high = CreateBinOp(opcode, a.high, b.high);
    if (operation.isBitwiseLogicOp())
      return {low, high};
    llvm::Value* carry = opcode == Op::Add ? CreateICmpULT(low, a.low) : CreateICmpULT(a.low, b.low);
    return {low, CreateBinOp(opcode, high, as_high(carry))};
  }

  Halves split_cast(llvm::Value* source, bool is_signed, llvm::Type* type) {
    if (is_wide(source)) {
      const Halves halves = halves_of(source);
      return {halves.low, CreateIntCast(halves.high, type, is_signed)};
    }
    llvm::Value* low = CreateIntCast(source, getInt64Ty(), is_signed);
    return {low, CreateIntCast(is_signed ? CreateAShr(low, low_bits - 1) : getInt64(0), type, true)};
  }

  /// Of either half.
  static llvm::Align alignment_of(const llvm::Instruction& access) {
    return llvm::commonAlignment(llvm::getLoadStoreAlignment(&access), sizeof(std::uint64_t));
  }
  llvm::Value* high_address(llvm::Instruction& access) {
    return CreatePtrAdd(llvm::getLoadStorePointerOperand(&access), getInt64(sizeof(std::uint64_t)));
  }

  Halves split(llvm::Instruction& instruction) {
    llvm::Type* type = high_type(&instruction);
    llvm::Value* first = instruction.getOperand(0);
    if (const auto* binary = llvm::dyn_cast<llvm::BinaryOperator>(&instruction))
      return split_binary(*binary);
    switch (instruction.getOpcode()) {
    case Op::Trunc:
    case Op::ZExt:
    case Op::SExt:
    case Op::Freeze:
      return split_cast(first, instruction.getOpcode() == Op::SExt, type);
    case Op::Select: {
      const Halves a = halves_of(instruction.getOperand(1));
      const Halves b = halves_of(instruction.getOperand(2));
      return {CreateSelect(first, a.low, b.low), CreateSelect(first, a.high, b.high)};
    }
    case Op::PHI:
      return {CreatePHI(getInt64Ty(), 2), CreatePHI(type, 2)};
    case Op::Load:
      return {CreateAlignedLoad(getInt64Ty(), first, alignment_of(instruction)),
              CreateAlignedLoad(type, high_address(instruction), alignment_of(instruction))};
    default:
      refuse_width(instruction);
    }
  }

  void restate_user(llvm::Instruction& user) {
    if (!llvm::isa<llvm::TruncInst, llvm::ICmpInst, llvm::StoreInst>(user))
      refuse_width(user);
    const Halves a = halves_of(user.getOperand(0));
    if (const auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(&user)) {
      const Halves b = halves_of(user.getOperand(1));
      user.replaceAllUsesWith(CreateSelect(CreateICmpEQ(a.high, b.high),
                                           CreateICmp(comparison->getUnsignedPredicate(), a.low, b.low),
                                           CreateICmp(comparison->getPredicate(), a.high, b.high)));
    } else if (llvm::isa<llvm::StoreInst>(user)) {
      CreateAlignedStore(a.low, user.getOperand(1), alignment_of(user));
      CreateAlignedStore(a.high, high_address(user), alignment_of(user));
    } else {
      user.replaceAllUsesWith(CreateTrunc(a.low, user.getType()));
    }
  }

  llvm::DenseMap<const llvm::Value*, Halves> halves_;
};

} // namespace

void split_wide_integers(llvm::Function& kernel) {
  for (auto wide = instructions_with(kernel, is_wide); !wide.empty();
       wide = instructions_with(kernel, is_wide))
    Splitter(kernel.getContext()).run(wide);
}

} // namespace kiln::compiler::spirv

// Libraries such as Eigen use SSE and AVX because the host has them. Clang already gives most of those as
// plain vector operations, and this covers the rest that such libraries need.
#include "passes/ir_utilities.hpp"
#include "passes/passes.hpp"
#include "passes/primitives.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>

#include <cmath>

namespace kiln::compiler {
namespace {

using Values = llvm::ArrayRef<llvm::Value*>;

unsigned length_of(const llvm::Value* vector) {
  return llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements();
}

/// Each result has the instruction's own value for NaNs and for numbers out of range.
class SimdBuilder : public llvm::IRBuilder<> {
public:
  using IRBuilder::IRBuilder;

  /// `name` is without its dots and its width, such as `minps`. Null for an instruction that is not covered.
  llvm::Value* create(llvm::StringRef name, Values in, llvm::Type* type) {
    if (in.empty() || !in[0]->getType()->isVectorTy())
      return nullptr;
    const auto is = [&](auto... names) { return ((name == names) || ...); };
    if (is("minss", "minsd", "maxss", "maxsd", "rcpss", "rsqrtss"))
      return CreateInsertElement(
          in[0], CreateExtractElement(create((name.drop_back(2) + "ps").str(), in, type), getInt32(0)),
          getInt32(0));
    if (is("minps", "minpd"))
      return CreateSelect(CreateFCmpOLT(in[0], in[1]), in[0], in[1]);
    if (is("maxps", "maxpd"))
      return CreateSelect(CreateFCmpOGT(in[0], in[1]), in[0], in[1]);
    if (is("rcpps", "rsqrtps"))
      return CreateFDiv(llvm::ConstantFP::get(type, 1),
                        name == "rcpps" ? in[0] : CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, in[0]));
    if (is("cvtps2dq", "cvttps2dq", "cvtpd2dq", "cvttpd2dq"))
      return widen(
          to_integer(in[0], in[0]->getType()->getWithNewType(getInt32Ty()), name.starts_with("cvtt")), type);
    if (is("cvtss2si", "cvttss2si", "cvtsd2si", "cvttsd2si", "cvtss2si64", "cvttss2si64", "cvtsd2si64",
           "cvttsd2si64"))
      return to_integer(CreateExtractElement(in[0], getInt32(0)), type, name.starts_with("cvtt"));
    if (is("cvtpd2ps"))
      return widen(CreateFPTrunc(in[0], in[0]->getType()->getWithNewType(getFloatTy())), type);
    if (is("movmskps", "movmskpd", "pmovmskb"))
      return CreateZExt(CreateBitCast(signs(in[0]), getIntNTy(length_of(in[0]))), type);
    if (is("blendvps", "blendvpd", "pblendvb"))
      return CreateSelect(signs(in[2]), in[1], in[0]);
    if (is("roundps", "roundpd"))
      return round(in[0], llvm::cast<llvm::ConstantInt>(in[1])->getZExtValue());
    if (is("haddps", "haddpd"))
      return CreateFAdd(pick_by_lane(in[0], in[1], 2, 0), pick_by_lane(in[0], in[1], 2, 1));
    if (is("phaddd", "phaddw"))
      return CreateAdd(pick_by_lane(in[0], in[1], 2, 0), pick_by_lane(in[0], in[1], 2, 1));
    if (is("addsubps", "addsubpd"))
      return alternate(CreateFSub(in[0], in[1]), CreateFAdd(in[0], in[1]));
    if (is("packssdw", "packsswb", "packusdw", "packuswb"))
      return pick_by_lane(saturate(in[0], name[4] == 's'), saturate(in[1], name[4] == 's'), 1, 0);
    if (name.size() == 6 &&
        (name.starts_with("pslli") || name.starts_with("psrli") || name.starts_with("psrai")))
      return shift(name, in[0], in[1]);
    return nullptr;
  }

private:
  llvm::Value* signs(llvm::Value* vector) {
    return CreateIsNeg(
        CreateBitCast(vector, llvm::VectorType::getInteger(llvm::cast<llvm::VectorType>(vector->getType()))));
  }

  /// Fills the elements past those of `vector` with zeros.
  llvm::Value* widen(llvm::Value* vector, llvm::Type* type) {
    const auto mask = llvm::to_vector(
        llvm::seq<int>(static_cast<int>(llvm::cast<llvm::FixedVectorType>(type)->getNumElements())));
    return CreateShuffleVector(vector, llvm::Constant::getNullValue(vector->getType()), mask);
  }

  llvm::Value* to_integer(llvm::Value* value, llvm::Type* type, bool truncates) {
    const unsigned bits = type->getScalarSizeInBits();
    llvm::Value* whole =
        CreateUnaryIntrinsic(truncates ? llvm::Intrinsic::trunc : llvm::Intrinsic::rint, value);
    llvm::Value* fits =
        CreateFCmpOLT(CreateUnaryIntrinsic(llvm::Intrinsic::fabs, whole),
                      llvm::ConstantFP::get(value->getType(), std::ldexp(1.0, static_cast<int>(bits) - 1)));
    return CreateSelect(fits, CreateFPToSI(whole, type),
                        llvm::ConstantInt::get(type, llvm::APInt::getSignedMinValue(bits)));
  }

  llvm::Value* round(llvm::Value* vector, std::uint64_t mode) {
    constexpr std::array<llvm::Intrinsic::ID, 4> directions{llvm::Intrinsic::rint, llvm::Intrinsic::floor,
                                                            llvm::Intrinsic::ceil, llvm::Intrinsic::trunc};
    constexpr std::uint64_t current_direction = 4;
    return CreateUnaryIntrinsic(directions[(mode & current_direction) != 0 ? 0 : mode & 3U], vector);
  }

  /// For each 128 bits of the instruction's operands: every `stride`th element of `a`, and then of `b`.
  llvm::Value* pick_by_lane(llvm::Value* a, llvm::Value* b, int stride, int first) {
    const int length = static_cast<int>(length_of(a));
    const int lane = 64 * stride / static_cast<int>(a->getType()->getScalarSizeInBits());
    llvm::SmallVector<int> mask;
    for (int start = 0; start < length; start += lane)
      for (const int operand : {0, length})
        for (int index = first; index < lane; index += stride)
          mask.push_back(operand + start + index);
    return CreateShuffleVector(a, b, mask);
  }

  llvm::Value* alternate(llvm::Value* even, llvm::Value* odd) {
    llvm::SmallVector<int> mask;
    for (const unsigned index : llvm::seq(length_of(even)))
      mask.push_back(static_cast<int>(index + (index % 2 * length_of(even))));
    return CreateShuffleVector(even, odd, mask);
  }

  llvm::Value* saturate(llvm::Value* vector, bool is_signed) {
    const unsigned bits = vector->getType()->getScalarSizeInBits() / 2;
    const std::int64_t lowest = is_signed ? llvm::minIntN(bits) : 0;
    const std::int64_t highest = llvm::maxIntN(is_signed ? bits : bits + 1);
    vector = CreateBinaryIntrinsic(llvm::Intrinsic::smax, vector,
                                   llvm::ConstantInt::getSigned(vector->getType(), lowest));
    vector = CreateBinaryIntrinsic(llvm::Intrinsic::smin, vector,
                                   llvm::ConstantInt::getSigned(vector->getType(), highest));
    return CreateTrunc(vector, vector->getType()->getWithNewBitWidth(bits));
  }

  llvm::Value* shift(llvm::StringRef name, llvm::Value* vector, llvm::Value* count) {
    llvm::Value* most = getInt32(vector->getType()->getScalarSizeInBits() - 1);
    llvm::Value* counts = CreateVectorSplat(
        length_of(vector), CreateZExtOrTrunc(CreateBinaryIntrinsic(llvm::Intrinsic::umin, count, most),
                                             vector->getType()->getScalarType()));
    if (name.starts_with("psra"))
      return CreateAShr(vector, counts);
    llvm::Value* shifted = name.starts_with("psll") ? CreateShl(vector, counts) : CreateLShr(vector, counts);
    return CreateSelect(CreateICmpULE(count, most), shifted, llvm::Constant::getNullValue(vector->getType()));
  }
};

/// The operands are a carry and two numbers, and the result is a carry and a number.
void lower_carry(llvm::CallInst& call, llvm::Intrinsic::ID operation) {
  llvm::IRBuilder<> builder(&call);
  llvm::Value* carry =
      builder.CreateZExt(builder.CreateIsNotNull(call.getArgOperand(0)), call.getArgOperand(1)->getType());
  llvm::Value* first = builder.CreateBinaryIntrinsic(operation, call.getArgOperand(1), call.getArgOperand(2));
  llvm::Value* second = builder.CreateBinaryIntrinsic(operation, builder.CreateExtractValue(first, 0), carry);
  carry = builder.CreateOr(builder.CreateExtractValue(first, 1), builder.CreateExtractValue(second, 1));
  llvm::Value* result = builder.CreateInsertValue(llvm::PoisonValue::get(call.getType()),
                                                  builder.CreateZExt(carry, builder.getInt8Ty()), 0);
  replace_and_erase(call, builder.CreateInsertValue(result, builder.CreateExtractValue(second, 0), 1));
}

void lower_intrinsic(llvm::CallInst& call, llvm::StringRef name) {
  if (name.starts_with("llvm.prefetch") || name == "llvm.x86.avx.vzeroupper" ||
      name == "llvm.x86.sse2.pause") {
    call.eraseFromParent();
    return;
  }
  if (!name.consume_front("llvm.x86."))
    return;
  if (name.starts_with("addcarry.") || name.starts_with("subborrow.")) {
    lower_carry(call,
                name[0] == 'a' ? llvm::Intrinsic::uadd_with_overflow : llvm::Intrinsic::usub_with_overflow);
    return;
  }
  name = name.split('.').second;
  for (const char* width : {".128", ".256", ".512"})
    name.consume_back(width);
  std::string mnemonic = name.str();
  std::erase(mnemonic, '.');
  if (llvm::Value* replacement =
          SimdBuilder(&call).create(mnemonic, llvm::SmallVector<llvm::Value*>(call.args()), call.getType()))
    replace_and_erase(call, replacement);
}

/// The value that each of the assembly's operands has going in, or null.
std::vector<llvm::Value*> operands_of(llvm::CallInst& call,
                                      const llvm::InlineAsm::ConstraintInfoVector& constraints) {
  std::vector<llvm::Value*> operands;
  for (unsigned argument = 0; const llvm::InlineAsm::ConstraintInfo& constraint : constraints) {
    operands.push_back(constraint.hasArg() ? call.getArgOperand(argument++) : nullptr);
    const auto& codes =
        constraint.isMultipleAlternative ? constraint.multipleAlternatives[0].Codes : constraint.Codes;
    if (unsigned tied = 0;
        constraint.Type == llvm::InlineAsm::isInput && !codes.empty() && llvm::to_integer(codes[0], tied))
      operands[tied] = operands.back();
  }
  return operands;
}

/// One instruction on registers, as libraries write to stop a compiler from swapping its operands.
llvm::Value* lower_instruction(llvm::CallInst& call, llvm::StringRef text, Values operands) {
  auto [mnemonic, list] = llvm::getToken(text);
  llvm::SmallVector<llvm::Value*> in;
  for (const llvm::StringRef part : llvm::split(list, ',')) {
    llvm::StringRef operand = part.trim();
    unsigned index = 0;
    if (!operand.consume_front("$") || !llvm::to_integer(operand, index) || index >= operands.size() ||
        (operands[index] && operands[index]->getType() != call.getType()))
      return nullptr;
    // AT&T's order is the reverse of the intrinsics'.
    in.insert(in.begin(), operands[index]);
  }
  const bool is_fused = mnemonic == "vfmadd231ps" || mnemonic == "vfmadd231pd";
  if (!is_fused && mnemonic.consume_front("v"))
    in.erase(in.begin());
  if (llvm::is_contained(in, nullptr) || in.size() != (is_fused ? 3 : 2) ||
      !call.getType()->isFPOrFPVectorTy())
    return nullptr;
  SimdBuilder builder(&call);
  if (is_fused)
    return builder.CreateFMA(in[1], in[2], in[0]);
  return mnemonic.starts_with("min") || mnemonic.starts_with("max")
             ? builder.create(mnemonic, in, call.getType())
             : nullptr;
}

/// Empty assembly only hides values from the optimiser. Each output must be tied to an input.
bool lower_barrier(llvm::CallInst& call, Values operands, const llvm::InlineAsm& assembly) {
  llvm::IRBuilder<> builder(&call);
  const llvm::InlineAsm::ConstraintInfoVector constraints = assembly.ParseConstraints();
  llvm::Type* type = call.getType();
  llvm::Value* result = type->isVoidTy() ? nullptr : llvm::PoisonValue::get(type);
  for (unsigned output = 0; const auto [constraint, operand] : llvm::zip(constraints, operands)) {
    if (constraint.Type != llvm::InlineAsm::isOutput || constraint.isIndirect)
      continue;
    if (!operand || operand->getType() != (type->isStructTy() ? type->getStructElementType(output) : type))
      return false;
    result = type->isStructTy() ? builder.CreateInsertValue(result, operand, output++) : operand;
  }
  if (assembly.getConstraintString().contains("~{memory}"))
    create_compiler_barrier(builder)->addFnAttr(llvm::Attribute::get(call.getContext(), native_attribute));
  if (result)
    call.replaceAllUsesWith(result);
  return true;
}

void lower_assembly(llvm::CallInst& call) {
  const auto& assembly = *llvm::cast<llvm::InlineAsm>(call.getCalledOperand());
  std::vector<llvm::StringRef> lines;
  for (const llvm::StringRef line : llvm::split(assembly.getAsmString(), '\n'))
    if (const llvm::StringRef code = line.split('#').first.trim(); !code.empty())
      lines.push_back(code);
  const std::vector<llvm::Value*> operands = operands_of(call, assembly.ParseConstraints());
  if (lines.empty() && lower_barrier(call, operands, assembly))
    call.eraseFromParent();
  else if (llvm::Value* result = lines.size() == 1 ? lower_instruction(call, lines[0], operands) : nullptr)
    replace_and_erase(call, result);
}

} // namespace

void lower_host_simd(Unit& unit) {
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(unit.module)) {
    if (call->hasFnAttr(native_attribute))
      continue;
    if (call->isInlineAsm())
      lower_assembly(*call);
    else if (const llvm::Function* callee = call->getCalledFunction(); callee && callee->isIntrinsic())
      lower_intrinsic(*call, callee->getName());
  }
}

} // namespace kiln::compiler

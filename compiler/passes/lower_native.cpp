#include "passes/call_chain.hpp"
#include "passes/ir_utilities.hpp"
#include "passes/passes.hpp"
#include "passes/primitives.hpp"

#include <fmt/core.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/Support/Error.h>

#include <stdexcept>

namespace kiln::compiler {
namespace {

struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A type as an overloaded intrinsic's name spells it, such as `v4f32` or `p1`.
llvm::Type* parse_type(llvm::StringRef text, llvm::IRBuilder<>& builder) {
  llvm::StringRef rest = text.substr(1);
  unsigned number = 0;
  const bool has_number = !rest.consumeInteger(10, number);
  if (text.starts_with("v") && has_number && number > 0)
    return llvm::FixedVectorType::get(parse_type(rest, builder), number);
  if (text.starts_with("p") && has_number && rest.empty())
    return builder.getPtrTy(number);
  if (text.starts_with("i") && has_number && rest.empty() && number > 0 && number <= 128)
    return builder.getIntNTy(number);
  for (const auto& [name, type] : {std::pair("f16", builder.getHalfTy()),
                                   {"bf16", builder.getBFloatTy()},
                                   {"f32", builder.getFloatTy()},
                                   {"f64", builder.getDoubleTy()}})
    if (text == name)
      return type;
  throw Refusal(fmt::format("'{}' in an intrinsic's name is not a type", text.str()));
}

std::size_t overloaded_types(llvm::Intrinsic::ID id) {
  using Descriptor = llvm::Intrinsic::IITDescriptor;
  llvm::SmallVector<Descriptor> table;
  llvm::Intrinsic::getIntrinsicInfoTableEntries(id, table);
  return llvm::count_if(table, [](const Descriptor& entry) {
    return entry.Kind == Descriptor::VecOfAnyPtrsToElt ||
           (entry.Kind == Descriptor::Argument && entry.getArgumentKind() != Descriptor::AK_MatchType);
  });
}

class NativeCall {
public:
  NativeCall(llvm::CallInst& call, const Target& target)
      : call_(call), target_(target), builder_(&call), count_((call.arg_size() - first_operand) / 2) {}

  void lower() {
    const std::optional<llvm::StringRef> text = constant_string(call_.getArgOperand(0));
    const std::optional<llvm::StringRef> constraints = constant_string(call_.getArgOperand(1));
    const bool is_intrinsic = llvm::isa<llvm::ConstantPointerNull>(call_.getArgOperand(1));
    if (!text || (!constraints && !is_intrinsic))
      throw Refusal("the strings of kiln::intrinsic and kiln::device_asm must be constants");
    llvm::FunctionCallee callee = constraints ? assembly(*text, *constraints) : intrinsic(*text);

    const llvm::FunctionType* type = callee.getFunctionType();
    if (type->getNumParams() != count_)
      throw Refusal(
          fmt::format("'{}' takes {} operands, and was given {}", text->str(), type->getNumParams(), count_));
    std::vector<llvm::Value*> operands;
    for (const unsigned index : llvm::seq(count_)) {
      llvm::Type* wanted = type->getParamType(index);
      require_size(wanted, operand_bytes(index), fmt::format("operand {} of '{}'", index + 1, text->str()));
      llvm::Value* stored = builder_.CreateAlignedLoad(
          in_memory(wanted), call_.getArgOperand(first_operand + index), llvm::Align(1));
      operands.push_back(convert(stored, wanted));
    }
    require_size(type->getReturnType(), result_bytes(), fmt::format("the result of '{}'", text->str()));
    llvm::CallInst* result = builder_.CreateCall(callee, operands);
    if (!is_intrinsic) {
      result->setConvergent();
      result->addFnAttr(llvm::Attribute::get(call_.getContext(), native_attribute));
    }
    if (result_bytes() != 0)
      builder_.CreateAlignedStore(convert(result, in_memory(result->getType())), call_.getArgOperand(2),
                                  llvm::Align(1));
  }

private:
  static constexpr unsigned first_operand = 4;

  [[nodiscard]] std::uint64_t constant(unsigned operand) const {
    return llvm::cast<llvm::ConstantInt>(call_.getArgOperand(operand))->getZExtValue();
  }
  [[nodiscard]] std::uint64_t result_bytes() const { return constant(3); }
  [[nodiscard]] std::uint64_t operand_bytes(unsigned index) const {
    return constant(first_operand + count_ + index);
  }

  llvm::Type* in_memory(llvm::Type* type) {
    if (type->isPointerTy())
      return builder_.getPtrTy();
    return type->isIntegerTy(1) ? builder_.getInt8Ty() : type;
  }

  llvm::Value* convert(llvm::Value* value, llvm::Type* type) {
    if (type->isPointerTy())
      return builder_.CreateAddrSpaceCast(value, type);
    return type->isIntegerTy() ? builder_.CreateZExtOrTrunc(value, type) : value;
  }

  void require_size(llvm::Type* type, std::uint64_t given, const std::string& what) {
    const std::uint64_t wanted =
        type->isSized() ? call_.getDataLayout().getTypeAllocSize(in_memory(type)).getFixedValue() : 0;
    if (wanted != given)
      throw Refusal(fmt::format("{} has {} bytes, and not {}", what, wanted, given));
  }

  llvm::FunctionCallee intrinsic(llvm::StringRef name) {
    const llvm::Intrinsic::ID id =
        name.starts_with("llvm.") ? llvm::Intrinsic::lookupIntrinsicID(name) : llvm::Intrinsic::not_intrinsic;
    if (id == llvm::Intrinsic::not_intrinsic)
      throw Refusal(fmt::format("LLVM {} has no intrinsic '{}'", LLVM_VERSION_MAJOR, name.str()));
    const char* own = std::array{"llvm.x86.", "llvm.nvvm.", "llvm.amdgcn.",
                                 "llvm.spv."}[static_cast<unsigned>(target_.isa)];
    if (llvm::Intrinsic::isTargetIntrinsic(id) && !name.starts_with(own))
      throw Refusal(
          fmt::format("'{}' is not for {}; put it under kiln::target_is", name.str(), target_.processor));

    llvm::SmallVector<llvm::StringRef> suffixes;
    name.drop_front(llvm::Intrinsic::getBaseName(id).size()).split(suffixes, '.', -1, false);
    if (suffixes.size() != overloaded_types(id))
      throw Refusal(fmt::format("the name '{}' must end in {} of its types, as in '.f32'", name.str(),
                                overloaded_types(id)));
    llvm::SmallVector<llvm::Type*> types;
    for (const llvm::StringRef suffix : suffixes)
      types.push_back(parse_type(suffix, builder_));
    llvm::Function* function = llvm::Intrinsic::getOrInsertDeclaration(call_.getModule(), id, types);
    function->addFnAttr(native_attribute);
    return function;
  }

  llvm::Type* register_type(std::uint64_t bytes) {
    if (bytes > sizeof(std::uint64_t) && bytes % 4 == 0)
      return llvm::FixedVectorType::get(builder_.getInt32Ty(), bytes / 4);
    if (!llvm::isPowerOf2_64(bytes))
      throw Refusal(fmt::format("kiln::device_asm has no register for a value of {} bytes", bytes));
    return builder_.getIntNTy(bytes * 8);
  }

  llvm::FunctionCallee assembly(llvm::StringRef text, llvm::StringRef constraints) {
    const std::size_t outputs = constraints.count('=');
    llvm::Type* result = outputs == 0 ? builder_.getVoidTy() : register_type(result_bytes() / outputs);
    if (outputs > 1)
      result = llvm::StructType::get(call_.getContext(), std::vector(outputs, result));
    std::vector<llvm::Type*> parameters;
    for (const unsigned index : llvm::seq(count_))
      parameters.push_back(register_type(operand_bytes(index)));
    llvm::FunctionType* type = llvm::FunctionType::get(result, parameters, false);
    if (llvm::Error error = llvm::InlineAsm::verify(type, constraints))
      throw Refusal(fmt::format("the constraints '{}' do not fit: {}", constraints.str(),
                                llvm::toString(std::move(error))));
    return llvm::InlineAsm::get(type, text, constraints, true);
  }

  llvm::CallInst& call_;
  const Target& target_;
  llvm::IRBuilder<> builder_;
  unsigned count_;
};

} // namespace

bool lower_native(Unit& unit) {
  const std::vector<llvm::CallInst*> calls = calls_to(unit.module, primitive::native);
  for (llvm::CallInst* call : calls)
    try {
      NativeCall(*call, unit.target).lower();
      call->eraseFromParent();
    } catch (const Refusal& refusal) {
      report(unit, *call, refusal.what());
    }
  return !calls.empty();
}

} // namespace kiln::compiler

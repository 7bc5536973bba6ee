#include "passes/math.hpp"

#include "passes/ir_utilities.hpp"
#include "passes/library.hpp"
#include "passes/primitives.hpp"
#include "passes/run_passes.hpp"

#include <kiln/error.hpp>

#include <fmt/core.h>
#include <llvm/IR/IntrinsicInst.h>

#include <optional>

namespace kiln::compiler {
namespace {

/// By their names for double. Those for float end in `f`.
constexpr auto math_functions = std::to_array<llvm::StringLiteral>(
    {"acos",  "acosh",     "asin",   "asinh", "atan",  "atan2",  "atanh", "cbrt",  "ceil",      "copysign",
     "cos",   "cosh",      "erf",    "erfc",  "exp",   "exp10",  "exp2",  "expm1", "fabs",      "fdim",
     "floor", "fma",       "fmax",   "fmin",  "fmod",  "frexp",  "hypot", "ilogb", "j0",        "j1",
     "ldexp", "lgamma",    "log",    "log10", "log1p", "log2",   "logb",  "modf",  "nearbyint", "nextafter",
     "pow",   "remainder", "remquo", "rint",  "round", "scalbn", "sin",   "sinh",  "sqrt",      "tan",
     "tanh",  "tgamma",    "trunc",  "y0",    "y1"});

/// Intrinsics that every GPU computes exactly.
constexpr auto exact_intrinsics = std::to_array<llvm::StringLiteral>(
    {"ceil", "copysign", "fabs", "floor", "fma", "nearbyint", "rint", "round", "sqrt", "trunc"});

struct MathFunction {
  llvm::StringRef name;
  bool is_float = false;
};

std::optional<MathFunction> identify(const llvm::Function& function) {
  if (!function.isDeclaration() || function.arg_empty())
    return std::nullopt;
  const llvm::Type* type = function.getArg(0)->getType();
  llvm::StringRef name = function.getName();
  if (!type->isDoubleTy() && !(type->isFloatTy() && name.consume_back("f")))
    return std::nullopt;
  const auto* found = llvm::find(math_functions, name);
  return found == math_functions.end() ? std::nullopt
                                       : std::optional<MathFunction>({*found, type->isFloatTy()});
}

/// Half precision goes through float.
llvm::Value* call_libm(llvm::IRBuilder<>& builder, llvm::StringRef name,
                       llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::Type* type = arguments[0]->getType();
  llvm::Type* precision = type->isDoubleTy() ? type : builder.getFloatTy();
  llvm::SmallVector<llvm::Value*> widened;
  for (llvm::Value* argument : arguments)
    widened.push_back(argument->getType() == type ? builder.CreateFPExt(argument, precision) : argument);
  return builder.CreateFPTrunc(
      call_named(builder, (name + (type->isDoubleTy() ? "" : "f")).str(), precision, widened), type);
}

llvm::Value* make_pair(llvm::IRBuilder<>& builder, llvm::Type* type, llvm::Value* first,
                       llvm::Value* second) {
  return builder.CreateInsertValue(builder.CreateInsertValue(llvm::PoisonValue::get(type), first, 0), second,
                                   1);
}

llvm::StringRef name_of(const llvm::IntrinsicInst& call) {
  return llvm::Intrinsic::getBaseName(call.getIntrinsicID()).split('.').second;
}

/// The same in terms of libm, or null for an intrinsic that may stay.
llvm::Value* respell(llvm::IntrinsicInst& call) {
  llvm::IRBuilder<> builder(&call);
  const llvm::StringRef name = name_of(call);
  const llvm::SmallVector<llvm::Value*> arguments(call.args());
  switch (call.getIntrinsicID()) {
  case llvm::Intrinsic::lround:
  case llvm::Intrinsic::llround:
    return builder.CreateFreeze(builder.CreateFPToSI(
        builder.CreateUnaryIntrinsic(llvm::Intrinsic::round, arguments[0]), call.getType()));
  case llvm::Intrinsic::lrint:
  case llvm::Intrinsic::llrint:
    return builder.CreateFreeze(builder.CreateFPToSI(
        builder.CreateUnaryIntrinsic(llvm::Intrinsic::rint, arguments[0]), call.getType()));
  case llvm::Intrinsic::powi:
    return call_libm(builder, "pow", {arguments[0], builder.CreateSIToFP(arguments[1], call.getType())});
  case llvm::Intrinsic::sincos:
    return make_pair(builder, call.getType(), call_libm(builder, "sin", arguments),
                     call_libm(builder, "cos", arguments));
  case llvm::Intrinsic::frexp:
  case llvm::Intrinsic::modf: {
    llvm::Value* second = create_local(builder, sizeof(double), alignof(double));
    llvm::Value* first = call_libm(builder, name, {arguments[0], second});
    return make_pair(builder, call.getType(), first,
                     builder.CreateLoad(call.getType()->getStructElementType(1), second));
  }
  default:
    if (llvm::is_contained(math_functions, name) && !llvm::is_contained(exact_intrinsics, name))
      return call_libm(builder, name, arguments);
    return nullptr;
  }
}

bool is_vector_math(const llvm::Instruction* instruction) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(instruction);
  return instruction->getType()->isVectorTy() &&
         (instruction->getOpcode() == llvm::Instruction::FRem ||
          (call && llvm::is_contained(math_functions, name_of(*call))));
}

void respell_as_libm(llvm::Module& module) {
  if (llvm::any_of(instructions_of<llvm::Instruction>(module), is_vector_math))
    run_passes(module, "function(scalarizer)");
  for (llvm::Instruction* instruction : instructions_of<llvm::Instruction>(module)) {
    if (auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(instruction)) {
      if (llvm::Value* replacement = respell(*call))
        replace_and_erase(*call, replacement);
    } else if (instruction->getOpcode() == llvm::Instruction::FRem) {
      // PTX has no remainder, and LLVM's x - trunc(x / y) * y is wrong for large quotients.
      llvm::IRBuilder<> builder(instruction);
      replace_and_erase(*instruction,
                        call_libm(builder, "fmod", {instruction->getOperand(0), instruction->getOperand(1)}));
    }
  }
}

/// Defines the libm `function` as a call of `callee`, which may want its result pointer on the stack.
void forward(llvm::Function& function, const llvm::Function& callee, const MathFunction& math) {
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(function.getContext(), "", &function));
  llvm::SmallVector<llvm::Value*> arguments(llvm::make_pointer_range(function.args()));
  llvm::Value* result_pointer = arguments.back()->getType()->isPointerTy() ? arguments.back() : nullptr;
  llvm::Type* result_type = math.name == "modf" ? function.getReturnType() : builder.getInt32Ty();
  llvm::Value* local = nullptr;
  if (result_pointer) {
    local = builder.CreateAlloca(result_type);
    arguments.back() = builder.CreateAddrSpaceCast(local, callee.getFunctionType()->params().back());
  }
  llvm::Value* result = builder.CreateCall(
      function.getParent()->getOrInsertFunction(callee.getName(), callee.getFunctionType()), arguments);
  if (result_pointer)
    builder.CreateStore(builder.CreateLoad(result_type, local), result_pointer);
  builder.CreateRet(result);
  function.setName("kiln.math");
  function.setLinkage(llvm::GlobalValue::InternalLinkage);
  function.addFnAttr(llvm::Attribute::AlwaysInline);
  if (!result_pointer) {
    function.setDoesNotAccessMemory();
    function.setWillReturn();
    function.setDoesNotThrow();
  }
}

} // namespace

bool is_math_function(const llvm::Function& function) { return identify(function).has_value(); }

bool is_inexact_math(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  if (const auto* intrinsic = llvm::dyn_cast_or_null<llvm::IntrinsicInst>(call))
    return (llvm::is_contained(math_functions, name_of(*intrinsic)) &&
            !llvm::is_contained(exact_intrinsics, name_of(*intrinsic))) ||
           llvm::is_contained({llvm::Intrinsic::powi, llvm::Intrinsic::sincos}, intrinsic->getIntrinsicID());
  return call && call->getCalledFunction() && is_math_function(*call->getCalledFunction());
}

bool is_host_only(const llvm::Function& function) {
  return function.isDeclaration() && !function.isIntrinsic() && !is_primitive(function.getName()) &&
         !is_math_function(function);
}

bool is_math_name(llvm::StringRef name) { return llvm::is_contained(math_functions, name); }

void call_driver_math(
    Unit& unit,
    llvm::function_ref<std::string(llvm::StringRef name, const llvm::FunctionType& type)> symbol) {
  respell_as_libm(unit.module);
  for (llvm::Function& function : unit.module) {
    const std::optional<MathFunction> math = identify(function);
    if (!math || function.use_empty())
      continue;
    const std::string name = symbol(math->name, *function.getFunctionType());
    if (name.empty())
      throw CompileError(fmt::format("cannot compile {}: {} lacks the function {}", unit.info.name,
                                     unit.target.id(), math->name.str()));
    forward(function,
            *llvm::cast<llvm::Function>(
                unit.module.getOrInsertFunction(name, function.getFunctionType()).getCallee()),
            *math);
  }
}

void link_math(Unit& unit, const MathLibrary& library) {
  respell_as_libm(unit.module);
  std::unique_ptr<llvm::Module> bitcode;
  for (llvm::Function& function : unit.module) {
    const std::optional<MathFunction> math = identify(function);
    if (!math || function.use_empty())
      continue;
    if (!bitcode)
      bitcode = library.open(function.getName());
    const std::string symbol = library.symbol(math->name, math->is_float);
    const llvm::Function* callee = bitcode->getFunction(symbol);
    if (!callee)
      throw CompileError(fmt::format("'{}' has no function {}", bitcode->getModuleIdentifier(), symbol));
    forward(function, *callee, *math);
  }
  if (bitcode)
    link_library(unit.module, std::move(bitcode));
}

} // namespace kiln::compiler

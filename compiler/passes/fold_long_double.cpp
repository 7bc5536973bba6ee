#include "passes/ir_utilities.hpp"
#include "passes/math.hpp"
#include "passes/passes.hpp"
#include "passes/run_passes.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include <array>
#include <cstring>
#include <dlfcn.h>

namespace kiln::compiler {
namespace {

constexpr unsigned long_double_bits = 80;

/// LLVM folds libm for float and double only. The compiler runs on the host, so it asks the host's libm.
llvm::Value* evaluate(const llvm::CallInst& call) {
  const llvm::Function& callee = *call.getCalledFunction();
  llvm::StringRef name =
      callee.isIntrinsic() ? callee.getName().split('.').second.split('.').first : callee.getName();
  if (!call.getType()->isX86_FP80Ty() || (!callee.isIntrinsic() && !name.consume_back("l")) ||
      !is_math_name(name) || call.arg_size() > 3)
    return nullptr;
  std::array<long double, 3> arguments{};
  for (const unsigned index : llvm::seq(call.arg_size())) {
    const auto* constant = llvm::dyn_cast<llvm::ConstantFP>(call.getArgOperand(index));
    if (!constant)
      return nullptr;
    std::memcpy(&arguments[index], constant->getValue().bitcastToAPInt().getRawData(), long_double_bits / 8);
  }
  static void* const libm = dlopen("libm.so.6", RTLD_LAZY);
  // The caller owns the arguments' stack, so it may pass more than the function takes.
  const auto function = reinterpret_cast<long double (*)(long double, long double, long double)>(
      dlsym(libm, (name + "l").str().c_str()));
  if (!function)
    return nullptr;
  const long double result = function(arguments[0], arguments[1], arguments[2]);
  std::array<std::uint64_t, 2> words{};
  std::memcpy(words.data(), &result, long_double_bits / 8);
  return llvm::ConstantFP::get(call.getContext(), llvm::APFloat(llvm::APFloat::x87DoubleExtended(),
                                                                llvm::APInt(long_double_bits, words)));
}

/// Its second argument is a long double whatever the caller had, but only gives a direction.
llvm::Value* respell_nexttoward(llvm::CallInst& call) {
  const llvm::StringRef name = call.getCalledFunction()->getName();
  if (name != "nexttoward" && name != "nexttowardf")
    return nullptr;
  llvm::IRBuilder<> builder(&call);
  llvm::Value* from = call.getArgOperand(0);
  llvm::Value* toward = call.getArgOperand(1);
  if (const auto* widened = llvm::dyn_cast<llvm::FPExtInst>(toward))
    toward = builder.CreateFPExt(widened->getOperand(0), builder.getDoubleTy());
  llvm::Value* wide = builder.CreateFPExt(from, toward->getType());
  llvm::Value* end = builder.CreateFPTrunc(toward, from->getType());
  end = builder.CreateSelect(builder.CreateFCmpOGT(toward, wide),
                             llvm::ConstantFP::getInfinity(from->getType()), end);
  end = builder.CreateSelect(builder.CreateFCmpOLT(toward, wide),
                             llvm::ConstantFP::getInfinity(from->getType(), true), end);
  return call_named(builder, name == "nexttoward" ? "nextafter" : "nextafterf", call.getType(), {from, end});
}

bool copy_as_integer(llvm::StoreInst& store) {
  llvm::Value* value = store.getValueOperand();
  if (!is_wider_than_double(value) || !llvm::isa<llvm::LoadInst, llvm::ConstantFP>(value))
    return false;
  llvm::Type* bits =
      llvm::IntegerType::get(store.getContext(), store.getDataLayout().getTypeSizeInBits(value->getType()));
  if (auto* load = llvm::dyn_cast<llvm::LoadInst>(value)) {
    // LLVM would merge the two loads again.
    if (!llvm::all_of(load->users(), llvm::IsaPred<llvm::StoreInst>))
      return false;
    store.setOperand(0, llvm::IRBuilder<>(load).CreateAlignedLoad(bits, load->getPointerOperand(),
                                                                  load->getAlign(), load->isVolatile()));
  } else {
    store.setOperand(0, llvm::ConstantExpr::getBitCast(llvm::cast<llvm::Constant>(value), bits));
  }
  return true;
}

/// <random> scales by a long double in a loop of two rounds, which folds once it is unrolled.
bool request_unrolling(llvm::Function& function) {
  constexpr const char* tried = "kiln.unrolled";
  if (function.hasFnAttribute(tried))
    return false;
  function.addFnAttr(tried);
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  bool has_loops = false;
  for (const llvm::Instruction& instruction : llvm::instructions(function))
    if (llvm::Loop* loop =
            is_wider_than_double(&instruction) ? loops.getLoopFor(instruction.getParent()) : nullptr) {
      llvm::LLVMContext& context = function.getContext();
      loop->setLoopID(llvm::makePostTransformationMetadata(
          context, loop->getLoopID(), {"llvm.loop.unroll."},
          llvm::MDNode::get(context, llvm::MDString::get(context, "llvm.loop.unroll.full"))));
      has_loops = true;
    }
  return has_loops;
}

} // namespace

bool fold_long_double(Unit& unit) {
  bool has_changed = false;
  for (llvm::Instruction* instruction : instructions_of<llvm::Instruction>(unit.module)) {
    if (auto* store = llvm::dyn_cast<llvm::StoreInst>(instruction))
      has_changed |= copy_as_integer(*store);
    auto* call = llvm::dyn_cast<llvm::CallInst>(instruction);
    if (!call || !call->getCalledFunction() || !call->getCalledFunction()->isDeclaration())
      continue;
    if (llvm::Value* result = call->getType()->isX86_FP80Ty() ? evaluate(*call) : respell_nexttoward(*call)) {
      replace_and_erase(*call, result);
      has_changed = true;
    }
  }
  if (has_changed)
    return true;
  FunctionSet left;
  for (llvm::Instruction* instruction : instructions_of<llvm::Instruction>(unit.module))
    if (is_wider_than_double(instruction))
      left.insert(instruction->getFunction());
  if (llvm::count_if(left, [](llvm::Function* function) { return request_unrolling(*function); }) == 0)
    return false;
  run_passes(unit.module, "function(loop(loop-rotate,loop-unroll-full))");
  return true;
}

} // namespace kiln::compiler

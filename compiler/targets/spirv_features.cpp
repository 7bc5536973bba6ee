#include "targets/spirv.hpp"

#include "passes/call_chain.hpp"
#include "passes/ir_utilities.hpp"
#include "passes/primitives.hpp"
#include "passes/run_passes.hpp"

#include <fmt/core.h>

namespace kiln::compiler::spirv {
namespace {

const char* lacked_by(const llvm::Type* type) {
  if (type->getScalarType()->isBFloatTy())
    return "bfloat16";
  // What is left of one that is only copied.
  if (type->isIntegerTy(80))
    return "long double";
  return type->isIntOrIntVectorTy() && type->getScalarSizeInBits() == 128 ? "__int128" : nullptr;
}

const char* lacked_by(const llvm::CallInst& call) {
  const llvm::Function* callee = call.getCalledFunction();
  if (!callee)
    return call.isIndirectCall() ? "indirect calls" : nullptr;
  // Each has threads wait for each other, and OpenCL does not promise that they make progress.
  if (callee->getName() == primitive::heap)
    return "a heap";
  if (callee->getName() == primitive::mailbox &&
      llvm::cast<llvm::ConstantInt>(call.getArgOperand(0))->isZero())
    return "hostcalls";
  return callee->isDeclaration() ? nullptr : "recursion";
}

const char* lacked_by(const llvm::Instruction& instruction) {
  if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction); call && lacked_by(*call))
    return lacked_by(*call);
  if (instruction.isAtomic() && instruction.getAccessType() &&
      instruction.getDataLayout().getTypeStoreSize(instruction.getAccessType()) < 4)
    return "atomics of fewer than 32 bits";
  for (const llvm::Value* operand : instruction.operand_values())
    if (lacked_by(operand->getType()))
      return lacked_by(operand->getType());
  return lacked_by(instruction.getType());
}

} // namespace

void check_features(Unit& unit) {
  llvm::SmallPtrSet<const char*, 4> reported;
  for (const llvm::Instruction& instruction : llvm::instructions(*unit.thread))
    if (const char* feature = lacked_by(instruction); feature && reported.insert(feature).second)
      report(unit, instruction, fmt::format("OpenCL lacks {}", feature));
  if (!reported.empty())
    return;
  // What is left is in the tables of classes whose virtual calls have all been resolved.
  for (llvm::Function& function : unit.module)
    if (function.hasAddressTaken())
      function.replaceUsesWithIf(llvm::Constant::getNullValue(function.getType()), [](const llvm::Use& use) {
        const auto* call = llvm::dyn_cast<llvm::CallInst>(use.getUser());
        return !call || !call->isCallee(&use);
      });
  run_passes(unit.module, "globaldce");
}

} // namespace kiln::compiler::spirv

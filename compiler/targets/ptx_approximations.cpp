#include "targets/ptx_approximations.hpp"

#include "passes/ir_utilities.hpp"

#include <llvm/IR/InlineAsm.h>

namespace kiln::compiler {
namespace {

using Values = llvm::SetVector<const llvm::Value*>;

bool is_approximate(const llvm::CallInst* call) {
  if (const auto* assembly = llvm::dyn_cast<llvm::InlineAsm>(call->getCalledOperand()))
    return assembly->getAsmString().contains(".approx");
  return call->getCalledOperand()->getName().contains(".approx");
}

bool is_known(const llvm::Value* value, const Values& known) {
  const auto* parameter = llvm::dyn_cast<llvm::Argument>(value);
  return llvm::isa<llvm::Constant, llvm::InlineAsm>(value) || known.contains(value) ||
         (parameter && !parameter->getParent()->hasKernelCallingConv());
}

/// The values that could be constants after more unrolling, inlining and threading of branches.
Values maybe_constant(llvm::Function& function) {
  Values values;
  const auto known = [&](const llvm::Value* value) { return is_known(value, values); };
  const auto follows = [&](const llvm::Instruction& instruction) {
    if (llvm::isa<llvm::PHINode>(instruction))
      return llvm::any_of(instruction.operands(), known);
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    return !(call && call->arg_empty()) && llvm::all_of(instruction.operands(), known);
  };
  for (const llvm::Instruction& instruction : llvm::instructions(function))
    if (follows(instruction))
      values.insert(&instruction);
  for (std::size_t next = 0; next < values.size(); ++next)
    for (const llvm::User* user : values[next]->users())
      if (follows(*llvm::cast<llvm::Instruction>(user)))
        values.insert(user);
  return values;
}

llvm::Value* hidden(llvm::Value* value, llvm::Instruction* before) {
  llvm::IRBuilder<> builder(before);
  llvm::CallInst* zero = builder.CreateCall(
      llvm::InlineAsm::get(llvm::FunctionType::get(builder.getInt32Ty(), false),
                           "mov.u32 $0, %dynamic_smem_size; shr.u32 $0, $0, 31;", "=r", false));
  zero->setDoesNotAccessMemory();
  const unsigned bits = value->getType()->getPrimitiveSizeInBits();
  llvm::Type* type = builder.getIntNTy(bits);
  // Some instructions read only the upper half of a double.
  llvm::Value* mask = builder.CreateShl(builder.CreateZExtOrTrunc(zero, type), bits / 2);
  return builder.CreateBitCast(builder.CreateXor(builder.CreateBitCast(value, type), mask), value->getType());
}

} // namespace

void hide_constants_from_assembler(llvm::Module& module) {
  for (llvm::Function& function : module) {
    std::vector<llvm::CallInst*> calls = instructions_of<llvm::CallInst>(function);
    std::erase_if(calls, std::not_fn(is_approximate));
    const Values known = calls.empty() ? Values() : maybe_constant(function);
    for (llvm::CallInst* call : calls)
      for (llvm::Use& operand : call->args())
        if (operand->getType()->isFloatingPointTy() && is_known(operand, known))
          operand = hidden(operand, call);
  }
}

} // namespace kiln::compiler

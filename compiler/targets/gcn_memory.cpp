#include "targets/gcn_memory.hpp"

#include "passes/ir_utilities.hpp"

#include <llvm/IR/IntrinsicInst.h>

namespace kiln::compiler {
namespace {

/// `byval` on a generic pointer verifies and links, and then hands the callee a garbage address.
void copy_by_value_arguments(llvm::Module& module) {
  for (llvm::Function& function : module)
    for (llvm::Argument& argument : function.args()) {
      if (!argument.hasByValAttr() || function.isDeclaration())
        continue;
      llvm::IRBuilder<> builder(&function.getEntryBlock(),
                                function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
      const std::uint64_t size = argument.getPassPointeeByValueCopySize(module.getDataLayout());
      const llvm::Align alignment = argument.getParamAlign().valueOrOne();
      llvm::AllocaInst* copy = create_local(builder, size, alignment.value());
      argument.replaceAllUsesWith(copy);
      // The caller's object need not be as aligned as the copy that `byval` promised.
      builder.CreateMemCpy(copy, alignment, &argument, llvm::Align(1), size);
      argument.removeAttr(llvm::Attribute::ByVal);
      argument.removeAttr(llvm::Attribute::Alignment);
    }
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(module))
    for (const unsigned index : llvm::seq(call->arg_size()))
      if (call->getAttributes().hasParamAttr(index, llvm::Attribute::ByVal)) {
        call->removeParamAttr(index, llvm::Attribute::ByVal);
        call->removeParamAttr(index, llvm::Attribute::Alignment);
        call->setTailCall(false);
      }
}

void move_to_stack(llvm::AllocaInst& local) {
  llvm::IRBuilder<> builder(&local);
  llvm::AllocaInst* moved = builder.CreateAlloca(local.getAllocatedType(), local.getArraySize());
  moved->setAlignment(local.getAlign());
  // Lifetime markers must name the alloca itself.
  for (llvm::User* user : llvm::make_early_inc_range(local.users()))
    if (auto* marker = llvm::dyn_cast<llvm::LifetimeIntrinsic>(user)) {
      llvm::IRBuilder<>(marker).CreateIntrinsic(marker->getIntrinsicID(), moved->getType(), moved);
      marker->eraseFromParent();
    }
  replace_and_erase(local, builder.CreateAddrSpaceCast(moved, local.getType()));
}

void move_to_constant_memory(llvm::GlobalVariable& global) {
  auto* moved = new llvm::GlobalVariable(*global.getParent(), global.getValueType(), true,
                                         global.getLinkage(), global.getInitializer(), "", &global,
                                         llvm::GlobalValue::NotThreadLocal, gcn_constant_address_space);
  moved->copyAttributesFrom(&global);
  moved->takeName(&global);
  global.replaceAllUsesWith(llvm::ConstantExpr::getAddrSpaceCast(moved, global.getType()));
  global.eraseFromParent();
}

} // namespace

void assign_gcn_address_spaces(llvm::Module& module) {
  copy_by_value_arguments(module);
  for (llvm::AllocaInst* local : instructions_of<llvm::AllocaInst>(module))
    if (local->getAddressSpace() == 0)
      move_to_stack(*local);
  for (llvm::GlobalVariable& global : llvm::make_early_inc_range(module.globals()))
    if (global.getAddressSpace() == 0)
      move_to_constant_memory(global);
}

} // namespace kiln::compiler

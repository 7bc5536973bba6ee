#include "targets/kernel_builder.hpp"

#include "passes/primitives.hpp"

#include <llvm/IR/DebugInfoMetadata.h>

namespace kiln::compiler {

llvm::Function& declare_kernel(llvm::Module& module, llvm::ArrayRef<unsigned> address_spaces) {
  std::vector<llvm::Type*> parameters;
  for (const unsigned address_space : address_spaces)
    parameters.push_back(llvm::PointerType::get(module.getContext(), address_space));
  llvm::Function* kernel = llvm::Function::Create(
      llvm::FunctionType::get(llvm::Type::getVoidTy(module.getContext()), parameters, false),
      llvm::GlobalValue::ExternalLinkage, "kiln.kernel", module);
  kernel->setDoesNotThrow();
  kernel->addParamAttr(
      0, llvm::Attribute::getWithAlignment(module.getContext(), llvm::Align(abi::argument_alignment)));
  return *kernel;
}

KernelBuilder::KernelBuilder(Unit& unit, llvm::Function& kernel)
    : IRBuilder(kernel.getContext()), unit_(unit), kernel_(kernel) {
  llvm::BasicBlock* entry = create_block();
  exit_ = create_block();
  SetInsertPoint(exit_);
  CreateRetVoid();
  SetInsertPoint(entry);
  if (const llvm::DISubprogram* thread = unit.thread->getSubprogram()) {
    kernel.setSubprogram(llvm::MDNode::replaceWithDistinct(thread->clone()));
    SetCurrentDebugLocation(llvm::DILocation::get(getContext(), 0, 0, kernel.getSubprogram()));
  }

  header_ = CreateAddrSpaceCast(kernel.getArg(0), getPtrTy());
  arguments_ = abi::is_spilled(unit.info.arguments.size) ? header().pointer(sizeof(abi::LaunchHeader))
                                                         : header().address(sizeof(abi::LaunchHeader));
  context_ = create_local(*this, sizeof(ThreadContext), alignof(ThreadContext));
  context().store(header_, offsetof(ThreadContext, header));
  context().store(arguments_, offsetof(ThreadContext, arguments));
}

void KernelBuilder::return_unless(llvm::Value* condition) {
  llvm::BasicBlock* next = create_block();
  CreateCondBr(condition, next, exit_);
  SetInsertPoint(next);
}

llvm::CallInst* KernelBuilder::call_thread(llvm::ArrayRef<llvm::Value*> extra) {
  context().store(getInt8(0), offsetof(ThreadContext, failed));
  llvm::SmallVector<llvm::Value*> arguments{arguments_, context_};
  llvm::append_range(arguments, extra);
  return CreateCall(unit_.thread, arguments);
}

void KernelBuilder::finish() {
  CreateBr(exit_);
  for (llvm::CallInst* call : calls_to(unit_.thread))
    inline_call(*call);
  std::exchange(unit_.thread, nullptr)->eraseFromParent();
}

} // namespace kiln::compiler

#include "targets/kernel_builder.hpp"

#include "passes/primitives.hpp"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/MDBuilder.h>

#include "specialize/specialize.hpp"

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

llvm::Value* KernelBuilder::shared_memory(std::uint32_t bytes, const char* name) {
  llvm::Type* type = llvm::ArrayType::get(getInt8Ty(), bytes);
  auto* memory = new llvm::GlobalVariable(unit_.module, type, false,
                                          bytes == 0 ? llvm::GlobalValue::ExternalLinkage
                                                     : llvm::GlobalValue::InternalLinkage,
                                          bytes == 0 ? nullptr : llvm::UndefValue::get(type), name, nullptr,
                                          llvm::GlobalValue::NotThreadLocal, shared_address_space);
  memory->setAlignment(llvm::Align(abi::shared_alignment));
  return CreateAddrSpaceCast(memory, getPtrTy());
}

void KernelBuilder::set_ids(unsigned dimension, llvm::Value* thread, llvm::Value* block) {
  llvm::LoadInst* size = header().u32(offsetof(abi::LaunchHeader, block_size), dimension);
  size->setMetadata(llvm::LLVMContext::MD_range,
                    llvm::MDBuilder(getContext())
                        .createRange(llvm::APInt(32, 1), llvm::APInt(32, abi::max_block_threads + 1)));
  const auto widen = [&](llvm::Value* value) { return CreateZExt(value, getInt64Ty()); };
  llvm::Value* global = nullptr;
  llvm::Value* narrow = nullptr;
  if (unit_.info.uses_blocks() || unit_.is_device_function) {
    global = CreateNUWAdd(CreateNUWMul(widen(block), widen(size)), widen(thread));
    narrow = CreateAdd(CreateMul(block, size), thread);
  } else {
    llvm::Value* position = CreateNUWAdd(CreateNUWMul(block, size), thread);
    if (unit_.info.guarded_dimensions[dimension])
      return_unless(CreateICmpULT(position, header().u32(offsetof(abi::LaunchHeader, count), dimension)));
    if (unit_.facts.launch)
      position = mark_position(*this, position, dimension, unit_.facts.launch->most_threads(dimension));
    global = CreateAdd(widen(position), header().u64(offsetof(abi::LaunchHeader, origin), dimension), "",
                       true, true);
    narrow = CreateAdd(position, header().u32(offsetof(abi::LaunchHeader, origin), 2 * dimension));
  }
  context().store(narrow, offsetof(ThreadContext, narrow_global_id), dimension);
  context().store(thread, offsetof(ThreadContext, thread_id), dimension);
  context().store(block, offsetof(ThreadContext, block_id), dimension);
  context().store(global, offsetof(ThreadContext, global_id), dimension);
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

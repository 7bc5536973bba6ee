#include "targets/gpu.hpp"

#include "passes/primitives.hpp"
#include "passes/settle_arithmetic.hpp"
#include "specialize/specialize.hpp"
#include "targets/device_function.hpp"
#include "targets/kernel_builder.hpp"

#include <llvm/IR/MDBuilder.h>

namespace kiln::compiler {
namespace {

constexpr unsigned shared_address_space = 3;

/// An array of no bytes, declared and not defined, is the launch's dynamic shared memory.
llvm::Value* shared_memory(KernelBuilder& builder, llvm::Module& module, std::uint32_t bytes,
                           const char* name) {
  llvm::Type* type = llvm::ArrayType::get(builder.getInt8Ty(), bytes);
  auto* memory = new llvm::GlobalVariable(module, type, false,
                                          bytes == 0 ? llvm::GlobalValue::ExternalLinkage
                                                     : llvm::GlobalValue::InternalLinkage,
                                          bytes == 0 ? nullptr : llvm::UndefValue::get(type), name, nullptr,
                                          llvm::GlobalValue::NotThreadLocal, shared_address_space);
  memory->setAlignment(llvm::Align(abi::shared_alignment));
  return builder.CreateAddrSpaceCast(memory, builder.getPtrTy());
}

} // namespace

void GpuTarget::lower_instructions(llvm::Module& module) const {
  for (const llvm::StringRef name :
       {primitive::barrier, primitive::pause, primitive::shuffle, primitive::ballot})
    for (llvm::CallInst* call : calls_to(module, name)) {
      llvm::IRBuilder<> builder(call);
      if (name == primitive::barrier)
        create_barrier(builder);
      else if (name == primitive::pause)
        create_pause(builder);
      else if (name == primitive::shuffle)
        call->replaceAllUsesWith(create_shuffle(builder, call->getArgOperand(0), call->getArgOperand(1)));
      else
        call->replaceAllUsesWith(
            builder.CreateZExt(create_ballot(builder, call->getArgOperand(0)), call->getType()));
      call->eraseFromParent();
    }
}

void GpuTarget::settle_arithmetic(Unit& unit) const {
  settle_contraction(unit.module, true);
  keep_from_folding(unit.module, is_conversion_to_integer);
}

void GpuTarget::specialize(Unit& unit) const {
  fold_facts(unit, machine());
  widen_accesses(unit, machine(), {.thread = thread_id(0), .block = block_id(0)});
}

llvm::Function& GpuTarget::add_kernel(Unit& unit) const {
  lower_instructions(unit.module);
  llvm::Function& kernel =
      unit.is_device_function
          ? declare_kernel(unit.module, 0)
          : declare(unit, llvm::ArrayType::get(llvm::Type::getInt8Ty(unit.module.getContext()),
                                               abi::parameter_bytes(unit.info.arguments.size)));
  define(unit, kernel);
  if (!unit.is_device_function)
    return kernel;
  return wrap_as_device_function(unit, kernel,
                                 [this](llvm::IRBuilder<>& builder, const StructAccess& header) {
                                   for (const unsigned dimension : llvm::seq(3U)) {
                                     header.store(create_block_size(builder, dimension),
                                                  offsetof(abi::LaunchHeader, block_size), dimension);
                                     header.store(create_grid_size(builder, dimension),
                                                  offsetof(abi::LaunchHeader, grid_size), dimension);
                                   }
                                 });
}

void GpuTarget::define(Unit& unit, llvm::Function& kernel) const {
  kernel.setConvergent();
  KernelBuilder builder(unit, kernel);
  const StructAccess header = builder.header();
  const StructAccess context = builder.context();
  if (unit.info.static_shared_bytes > 0)
    context.store(shared_memory(builder, unit.module, unit.info.static_shared_bytes, "kiln_static_memory"),
                  offsetof(ThreadContext, static_shared));
  if (unit.module.getFunction(primitive::dynamic_shared))
    context.store(shared_memory(builder, unit.module, 0, "kiln_dynamic_memory"),
                  offsetof(ThreadContext, dynamic_shared));

  context.store(create_lane_id(builder), offsetof(ThreadContext, lane_id));

  const LaunchFacts launch = unit.facts.launch.value_or(LaunchFacts{});

  for (const unsigned dimension : llvm::seq(3U)) {

    llvm::Value* thread = create_id(builder, thread_id(dimension), launch.block[dimension]);
    llvm::Value* block = create_id(builder, block_id(dimension), launch.most_blocks(dimension));
    llvm::LoadInst* size = header.u32(offsetof(abi::LaunchHeader, block_size), dimension);
    size->setMetadata(llvm::LLVMContext::MD_range,
                      llvm::MDBuilder(kernel.getContext())
                          .createRange(llvm::APInt(32, 1), llvm::APInt(32, abi::max_block_threads + 1)));
    const auto widen = [&](llvm::Value* value) { return builder.CreateZExt(value, builder.getInt64Ty()); };
    llvm::Value* global = nullptr;
    llvm::Value* narrow = nullptr;
    if (unit.info.uses_blocks() || unit.is_device_function) {
      global = builder.CreateNUWAdd(builder.CreateNUWMul(widen(block), widen(size)), widen(thread));
      narrow = builder.CreateAdd(builder.CreateMul(block, size), thread);
    } else {
      llvm::Value* position = builder.CreateNUWAdd(builder.CreateNUWMul(block, size), thread);
      if (unit.info.guarded_dimensions[dimension])
        builder.return_unless(
            builder.CreateICmpULT(position, header.u32(offsetof(abi::LaunchHeader, count), dimension)));
      if (unit.facts.launch)
        position = mark_position(builder, position, dimension, launch.most_threads(dimension));
      global = builder.CreateAdd(widen(position), header.u64(offsetof(abi::LaunchHeader, origin), dimension),
                                 "", true, true);
      narrow = builder.CreateAdd(position, header.u32(offsetof(abi::LaunchHeader, origin), 2 * dimension));
    }
    context.store(narrow, offsetof(ThreadContext, narrow_global_id), dimension);
    context.store(thread, offsetof(ThreadContext, thread_id), dimension);
    context.store(block, offsetof(ThreadContext, block_id), dimension);
    context.store(global, offsetof(ThreadContext, global_id), dimension);
  }

  builder.call_thread();
  builder.finish();
}

} // namespace kiln::compiler

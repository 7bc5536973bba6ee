#include "targets/gpu.hpp"

#include "passes/primitives.hpp"
#include "passes/settle_arithmetic.hpp"
#include "specialize/specialize.hpp"
#include "targets/device_function.hpp"
#include "targets/kernel_builder.hpp"

#include <llvm/IR/MDBuilder.h>

namespace kiln::compiler {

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
  const StructAccess context = builder.context();
  if (unit.info.static_shared_bytes > 0)
    context.store(builder.shared_memory(unit.info.static_shared_bytes, "kiln_static_memory"),
                  offsetof(ThreadContext, static_shared));
  if (unit.module.getFunction(primitive::dynamic_shared))
    context.store(builder.shared_memory(0, "kiln_dynamic_memory"), offsetof(ThreadContext, dynamic_shared));

  context.store(create_lane_id(builder), offsetof(ThreadContext, lane_id));

  const LaunchFacts launch = unit.facts.launch.value_or(LaunchFacts{});

  for (const unsigned dimension : llvm::seq(3U)) {

    llvm::Value* thread = create_id(builder, thread_id(dimension), launch.block[dimension]);
    llvm::Value* block = create_id(builder, block_id(dimension), launch.most_blocks(dimension));
    builder.set_ids(dimension, thread, block);
  }

  builder.call_thread();
  builder.finish();
}

} // namespace kiln::compiler

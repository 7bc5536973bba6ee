#include "passes/call_chain.hpp"
#include "passes/ir_utilities.hpp"
#include "passes/passes.hpp"
#include "passes/primitives.hpp"

#include <fmt/core.h>

#include <limits>

namespace kiln::compiler {

void place_shared(Unit& unit) {
  // The primitive's callers are the instances of `kiln::shared<T, N>`. Inlining those, and nothing else
  // yet, leaves one call of the primitive for each call site in the user's code.
  FunctionSet instances;
  for (llvm::CallInst* call : calls_to(unit.module, primitive::shared))
    instances.insert(call->getFunction());
  for (llvm::Function* instance : instances) {
    for (llvm::CallInst* call : calls_to(instance))
      inline_call(*call);
    if (instance->use_empty() && instance != unit.thread)
      instance->eraseFromParent();
  }

  constexpr std::uint64_t most = std::numeric_limits<std::uint32_t>::max();
  std::uint64_t end = 0;
  bool has_zeroed = false;
  llvm::BasicBlock& entry = unit.thread->getEntryBlock();
  llvm::IRBuilder<> prologue(&entry, entry.getFirstNonPHIOrDbgOrAlloca());
  for (llvm::CallInst* call : calls_to(unit.module, primitive::shared)) {
    const auto* size = llvm::dyn_cast<llvm::ConstantInt>(call->getArgOperand(0));
    const auto* alignment = llvm::dyn_cast<llvm::ConstantInt>(call->getArgOperand(1));
    if (!size || !alignment || alignment->getZExtValue() > abi::shared_alignment) {
      report(unit, *call,
             fmt::format("shared memory needs a constant size, and an alignment of at most {}",
                         abi::shared_alignment));
      continue;
    }
    // 16 bytes is the widest access that a GPU can merge neighbouring ones into.
    const std::uint64_t offset = llvm::alignTo(end, std::max<std::uint64_t>(alignment->getZExtValue(), 16));
    end = std::min(offset + size->getLimitedValue(most), most);
    call->setArgOperand(0, llvm::ConstantInt::get(size->getType(), offset));
    if (call->getArgOperand(2) != prologue.getFalse()) {
      end = std::min(llvm::alignTo(end, 16), most);
      llvm::Value* memory = call_named(prologue, primitive::shared, call->getType(),
                                       {call->getArgOperand(0), call->getArgOperand(1), prologue.getFalse()});
      call_named(prologue, "kiln_zero_shared", prologue.getVoidTy(),
                 {memory, prologue.getInt64(end - offset)});
      has_zeroed = true;
    }
  }
  if (has_zeroed)
    call_named(prologue, primitive::barrier, prologue.getVoidTy());
  unit.info.static_shared_bytes = static_cast<std::uint32_t>(end);
}

} // namespace kiln::compiler

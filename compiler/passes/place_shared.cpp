#include "passes/call_chain.hpp"
#include "passes/ir_utilities.hpp"
#include "passes/passes.hpp"
#include "passes/primitives.hpp"

#include <fmt/core.h>

#include <limits>

#include "frontend/extract.hpp"

namespace kiln::compiler {

namespace {

constexpr std::uint64_t most = std::numeric_limits<std::uint32_t>::max();

/// Returns the offset of a new buffer, and moves `end` past it.
std::uint64_t take(std::uint64_t& end, std::uint64_t size, std::uint64_t alignment) {
  // 16 bytes is the widest access that a GPU can merge neighbouring ones into.
  const std::uint64_t offset = llvm::alignTo(end, std::max<std::uint64_t>(alignment, 16));
  end = std::min(offset + std::min(size, most), most);
  return offset;
}

/// Those that are `__shared__`.
void place_variables(Unit& unit, std::uint64_t& end) {
  for (llvm::GlobalVariable& variable : unit.module.globals()) {
    if (!variable.hasAttribute(shared_attribute))
      continue;
    const std::uint64_t alignment = variable.getAlign().valueOrOne().value();
    if (alignment > abi::shared_alignment)
      report(unit, variable,
             fmt::format("shared memory has an alignment of at most {}", abi::shared_alignment));
    const std::uint64_t offset =
        variable.isDeclaration()
            ? 0
            : take(end, unit.module.getDataLayout().getTypeAllocSize(variable.getValueType()), alignment);
    replace_with_query(variable, [&](llvm::IRBuilder<>& builder) {
      return variable.isDeclaration()
                 ? call_named(builder, primitive::dynamic_shared, builder.getPtrTy())
                 : call_named(builder, primitive::shared, builder.getPtrTy(),
                              {builder.getInt64(offset), builder.getInt64(alignment), builder.getFalse()});
    });
  }
}

} // namespace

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
    const std::uint64_t offset = take(end, size->getZExtValue(), alignment->getZExtValue());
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
  place_variables(unit, end);
  unit.info.static_shared_bytes = static_cast<std::uint32_t>(end);
}

} // namespace kiln::compiler

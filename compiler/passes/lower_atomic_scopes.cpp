// The host has one scope, so Clang drops any other. It travels on the address, as a call of `kiln_scoped`.
// An atomic without one, or whose scope is not a constant, keeps the widest.
#include "passes/ir_utilities.hpp"
#include "passes/passes.hpp"
#include "passes/primitives.hpp"

namespace kiln::compiler {

void lower_atomic_scopes(Unit& unit, const ScopeNames& names) {
  // The last choice is the strongest.
  const auto choose = [](const auto& choices, const llvm::Value* number) {
    const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(number);
    return constant ? choices[constant->getLimitedValue(choices.size() - 1)] : choices.back();
  };
  const auto scope_of = [&](const llvm::Value* number) {
    return unit.module.getContext().getOrInsertSyncScopeID(choose(names, number));
  };

  for (llvm::CallInst* marker : calls_to(unit.module, primitive::scoped)) {
    for (llvm::User* user : marker->users())
      if (auto* instruction = llvm::cast<llvm::Instruction>(user); instruction->isAtomic())
        llvm::setAtomicSyncScopeID(instruction, scope_of(marker->getArgOperand(1)));
    replace_and_erase(*marker, marker->getArgOperand(0));
  }

  for (llvm::CallInst* call : calls_to(unit.module, primitive::fence)) {
    using llvm::AtomicOrdering;
    // By their numbers in C.
    constexpr std::array orders{AtomicOrdering::Monotonic,      AtomicOrdering::Acquire,
                                AtomicOrdering::Acquire,        AtomicOrdering::Release,
                                AtomicOrdering::AcquireRelease, AtomicOrdering::SequentiallyConsistent};
    const AtomicOrdering order = choose(orders, call->getArgOperand(1));
    if (order != AtomicOrdering::Monotonic)
      llvm::IRBuilder<>(call).CreateFence(order, scope_of(call->getArgOperand(0)));
    call->eraseFromParent();
  }
}

} // namespace kiln::compiler

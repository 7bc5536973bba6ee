// The host has one scope, so Clang drops any other. It travels on the address, as a call of `kiln_scoped`.
// An atomic without one, or whose scope is not a constant, keeps the widest.
#include "passes/ir_utilities.hpp"
#include "passes/passes.hpp"
#include "passes/primitives.hpp"

namespace kiln::compiler {

void lower_atomic_scopes(Unit& unit, const ScopeNames& names) {
  for (llvm::CallInst* marker : calls_to(unit.module, primitive::scoped)) {
    const auto* scope = llvm::dyn_cast<llvm::ConstantInt>(marker->getArgOperand(1));
    if (scope && scope->getZExtValue() < names.size()) {
      const llvm::SyncScope::ID id =
          unit.module.getContext().getOrInsertSyncScopeID(names[scope->getZExtValue()]);
      for (llvm::User* user : marker->users())
        if (auto* instruction = llvm::cast<llvm::Instruction>(user); instruction->isAtomic())
          llvm::setAtomicSyncScopeID(instruction, id);
    }
    replace_and_erase(*marker, marker->getArgOperand(0));
  }
}

} // namespace kiln::compiler

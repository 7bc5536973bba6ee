// Older CUDA code leaves the barriers out of a reduction's last steps, and counts on a warp running each
// instruction together. Its accesses are then volatile.
#include "passes/ir_utilities.hpp"
#include "passes/passes.hpp"
#include "passes/primitives.hpp"

#include <llvm/Analysis/ValueTracking.h>

namespace kiln::compiler {

void keep_waves_in_step(Unit& unit) {
  const auto is_shared = [](const llvm::Value* object) {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(object);
    return call && llvm::is_contained({primitive::shared, primitive::dynamic_shared},
                                      call->getCalledOperand()->getName());
  };
  for (llvm::StoreInst* store : instructions_of<llvm::StoreInst>(*unit.thread)) {
    llvm::SmallVector<const llvm::Value*> objects;
    if (store->isVolatile())
      llvm::getUnderlyingObjects(store->getPointerOperand(), objects, nullptr, 0);
    if (llvm::any_of(objects, is_shared))
      for (llvm::Instruction* place : {static_cast<llvm::Instruction*>(store), store->getNextNode()})
        create_meeting(*place);
  }
}

} // namespace kiln::compiler

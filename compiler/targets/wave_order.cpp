#include "targets/wave_order.hpp"

#include "passes/ir_utilities.hpp"
#include "passes/primitives.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>

namespace kiln::compiler {
namespace {

std::vector<llvm::CallInst*> wave_operations(llvm::Function& thread) {
  std::vector<llvm::CallInst*> calls = instructions_of<llvm::CallInst>(thread);
  llvm::erase_if(calls, [](const llvm::CallInst* call) {
    return !llvm::is_contained({primitive::shuffle, primitive::ballot}, call->getCalledOperand()->getName());
  });
  return calls;
}

} // namespace

std::vector<llvm::CallInst*> order_wave_operations(llvm::Function& thread) {
  std::vector<llvm::CallInst*> calls = wave_operations(thread);
  if (calls.empty())
    return calls;
  llvm::DominatorTree dominators(thread);
  llvm::LoopInfo loops(dominators);
  for (llvm::Loop* loop : llvm::to_vector(loops))
    llvm::simplifyLoop(loop, &dominators, &loops, nullptr, nullptr, nullptr, false);
  for (const llvm::Loop* loop : loops.getLoopsInPreorder())
    if (llvm::BasicBlock* latch = loop->getLoopLatch();
        latch && llvm::any_of(calls, [&](const llvm::CallInst* call) {
          return loop->contains(call) && (loops.getLoopFor(call->getParent()) != loop ||
                                          !dominators.dominates(call->getParent(), latch));
        }))
      create_meeting(*latch->getTerminator());

  llvm::DenseMap<const llvm::BasicBlock*, unsigned> position;
  for (unsigned next = 0; const llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&thread))
    position[block] = next++;
  // With its headers first, so that all of a loop comes before what follows it.
  const auto place = [&](const llvm::CallInst* call) {
    std::vector path{position.lookup(call->getParent())};
    for (const llvm::Loop* loop = loops.getLoopFor(call->getParent()); loop; loop = loop->getParentLoop())
      path.insert(path.begin(), position.lookup(loop->getHeader()));
    return path;
  };
  calls = wave_operations(thread);
  std::ranges::stable_sort(calls, {}, place);
  return calls;
}

} // namespace kiln::compiler

#include "passes/failure_calls.hpp"
#include "passes/ir_utilities.hpp"
#include "passes/math.hpp"
#include "passes/passes.hpp"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/IR/CFG.h>

namespace kiln::compiler {
namespace {

using Blocks = llvm::SmallPtrSet<const llvm::BasicBlock*, 16>;

Blocks blocks_that_can_return(llvm::Function& function) {
  llvm::df_iterator_default_set<const llvm::BasicBlock*, 16> found;
  for (const llvm::ReturnInst* exit : instructions_of<llvm::ReturnInst>(function))
    for ([[maybe_unused]] const llvm::BasicBlock* block :
         llvm::inverse_depth_first_ext(exit->getParent(), found)) {
    }
  return found;
}

/// A failure that code from `start` can end in, perhaps inside a function that does not return.
const llvm::CallInst* final_failure(const llvm::BasicBlock& start, Blocks& seen) {
  if (!seen.insert(&start).second)
    return nullptr;
  for (const llvm::BasicBlock* block : llvm::depth_first(&start)) {
    const auto* last = llvm::dyn_cast_or_null<llvm::CallInst>(block->getTerminator()->getPrevNode());
    const llvm::Function* callee = last && llvm::isa<llvm::UnreachableInst>(block->getTerminator())
                                       ? last->getCalledFunction()
                                       : nullptr;
    if (callee && callee->getName() == primitive::fail)
      return last;
    if (const llvm::CallInst* inner =
            callee && !callee->isDeclaration() ? final_failure(callee->getEntryBlock(), seen) : nullptr)
      return inner;
  }
  return nullptr;
}

/// Without its values, which the code that is left out would have computed.
void fail_at(llvm::CallInst& place, const llvm::CallInst& failure) {
  llvm::Value* detail = failure.getArgOperand(FailureCall::detail_operand);
  if (failure.getFunction() == place.getFunction())
    place.setDebugLoc(failure.getDebugLoc());
  FailureCall{.message =
                  constant_string(failure.getArgOperand(FailureCall::message_operand)).value_or("").str(),
              .detail = llvm::isa<llvm::Constant>(detail) ? detail : nullptr}
      .replace(place);
}

} // namespace

void skip_error_messages(Unit& unit) {
  std::vector<llvm::StringRef> missing;
  for (const llvm::Function& function : unit.module)
    if (is_host_only(function) && !function.doesNotReturn() && !function.use_empty())
      missing.push_back(function.getName());
  if (missing.empty())
    return;
  const FunctionSet host_only = direct_callers_of(unit.module, missing);

  for (llvm::Function* function : host_only) {
    const Blocks returning = blocks_that_can_return(*function);
    for (llvm::BasicBlock& block : *function) {
      const auto first = llvm::find_if(block, [&](const llvm::Instruction& instruction) {
        const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
        llvm::Function* callee = call ? call->getCalledFunction() : nullptr;
        return callee && !callee->doesNotReturn() && (is_host_only(*callee) || host_only.contains(callee));
      });
      Blocks seen;
      if (const llvm::CallInst* failure =
              first == block.end() || returning.contains(&block) ? nullptr : final_failure(block, seen))
        fail_at(llvm::cast<llvm::CallInst>(*first), *failure);
    }
  }
}

} // namespace kiln::compiler

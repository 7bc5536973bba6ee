#include "specialize/hoist_checks.hpp"

#include "specialize/index_ranges.hpp"
#include "specialize/preview.hpp"

#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

namespace kiln::compiler {
namespace {

constexpr llvm::StringRef path_marker = "kiln.takes_unchecked_path";

/// Makes the first block choose between the kernel and a copy of it.
llvm::CallInst* offer_copy(llvm::Function& kernel) {
  // Locals stay in the first block, and serve both.
  llvm::BasicBlock* start = &kernel.getEntryBlock();
  llvm::BasicBlock* body = start->splitBasicBlock(start->getFirstNonPHIOrDbgOrAlloca());
  const llvm::SmallVector<llvm::BasicBlock*> blocks(llvm::make_pointer_range(llvm::drop_begin(kernel)));
  llvm::ValueToValueMapTy values;
  start->getTerminator()->eraseFromParent();
  llvm::IRBuilder<> builder(start);
  offer_checked_path(builder, copy_blocks(blocks, values).front());
  builder.CreateBr(body);
  return calls_to(kernel, path_marker).front();
}

} // namespace

llvm::BasicBlock* offer_checked_path(llvm::IRBuilder<>& builder, llvm::BasicBlock* checked) {
  llvm::BasicBlock* start = builder.GetInsertBlock();
  llvm::BasicBlock* next = llvm::BasicBlock::Create(builder.getContext(), "", start->getParent());
  llvm::CallInst* marker = call_named(builder, path_marker, builder.getInt1Ty());
  marker->setOnlyAccessesInaccessibleMemory();
  builder.CreateCondBr(marker, next, checked,
                       llvm::MDBuilder(builder.getContext()).createLikelyBranchWeights());
  builder.SetInsertPoint(next);
  return start;
}

void hoist_checks(const Unit& unit, llvm::Function& kernel) {
  constexpr unsigned most_instructions = 8000;
  Checks checks;
  for (llvm::BasicBlock* block : usual_blocks(kernel))
    add_checks(*block, checks);
  const std::vector<llvm::CallInst*> offered = calls_to(kernel, path_marker);
  if (offered.empty() &&
      (checks.size() < 3 || !can_duplicate(kernel) || kernel.getInstructionCount() > most_instructions))
    return;

  llvm::CallInst* marker = offered.empty() ? offer_copy(kernel) : offered.front();
  llvm::IRBuilder<> builder(marker);
  auto* choice = llvm::cast<llvm::BranchInst>(marker->user_back());
  llvm::BasicBlock* leave = llvm::SplitEdge(choice->getParent(), choice->getSuccessor(1));
  Preview preview(unit, builder);
  Checks hoisted;
  const auto require = [&](llvm::ArrayRef<llvm::Value*> further) {
    std::vector<llvm::Value*> conditions = further.vec();
    IndexRanges ranges(builder);
    checks.remove_if([&](const auto& check) {
      llvm::Value* result = preview.of(check.first);
      if (result && !ranges.add(result, check.second))
        conditions.push_back(check.second ? result : builder.CreateNot(result));
      return result && hoisted.insert(check).second;
    });
    ranges.add_conditions(conditions);
    llvm::Value* all_pass = builder.getTrue();
    for (llvm::Value* passes : conditions)
      all_pass = builder.CreateAnd(builder.CreateFreeze(passes), all_pass);
    llvm::BasicBlock* test = marker->getParent();
    llvm::BasicBlock* next = test->splitBasicBlock(marker);
    llvm::ReplaceInstWithInst(test->getTerminator(), llvm::BranchInst::Create(next, leave, all_pass));
    test->getTerminator()->setMetadata(llvm::LLVMContext::MD_prof,
                                       llvm::MDBuilder(kernel.getContext()).createLikelyBranchWeights());
    builder.SetInsertPoint(marker);
  };
  // First those on ids and arguments, and then those on indices that are read from memory.
  preview.allow_loads(checks, require);
  require({});
  llvm::DominatorTree dominators(kernel);
  const llvm::BasicBlockEdge unchecked(choice->getParent(), choice->getSuccessor(0));
  for (const auto& [comparison, expected] : hoisted)
    llvm::replaceDominatedUsesWith(comparison, builder.getInt1(expected), dominators, unchecked);
  for (const auto& [load, copy] : preview.loads)
    llvm::replaceDominatedUsesWith(load, copy, dominators, unchecked);
  replace_and_erase(*marker, builder.getTrue());
}

} // namespace kiln::compiler

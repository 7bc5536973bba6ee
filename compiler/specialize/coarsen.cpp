#include "specialize/coarsen.hpp"

#include "passes/checks.hpp"
#include "passes/ir_utilities.hpp"
#include "specialize/apply_facts.hpp"
#include "specialize/hoist_checks.hpp"

#include <job/abi.hpp>

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace kiln::compiler {
namespace {

constexpr llvm::StringRef position_marker = "kiln.position";

/// A thread that leaves early is mostly one at an edge.
void expect_no_early_return(llvm::Function& kernel) {
  llvm::MDBuilder weights(kernel.getContext());
  for (llvm::BranchInst* branch : instructions_of<llvm::BranchInst>(kernel))
    for (const unsigned edge : llvm::seq(branch->isConditional() ? 2U : 0U))
      if (llvm::isa<llvm::ReturnInst>(branch->getSuccessor(edge)->front()) &&
          !usual_outcome(*branch->getParent()))
        branch->setMetadata(llvm::LLVMContext::MD_prof, edge == 0 ? weights.createUnlikelyBranchWeights()
                                                                  : weights.createLikelyBranchWeights());
}

/// What `__restrict__` promised of one run need not hold between two.
void forget_alias_scopes(llvm::Function& kernel) {
  for (llvm::Instruction* instruction : instructions_of<llvm::Instruction>(kernel)) {
    instruction->setMetadata(llvm::LLVMContext::MD_alias_scope, nullptr);
    instruction->setMetadata(llvm::LLVMContext::MD_noalias, nullptr);
    if (llvm::isa<llvm::NoAliasScopeDeclInst>(instruction))
      instruction->eraseFromParent();
  }
}

/// Runs a copy of `body` for `id`, and leaves `builder` after it.
void run_copy(llvm::IRBuilder<>& builder, llvm::ArrayRef<llvm::BasicBlock*> body, llvm::Value* id,
              llvm::Value* is_wanted) {
  llvm::ValueToValueMapTy values;
  const llvm::SmallVector<llvm::BasicBlock*> copy = copy_blocks(body, values);
  llvm::BasicBlock* next = llvm::BasicBlock::Create(builder.getContext(), "", body.front()->getParent());
  builder.CreateCondBr(is_wanted, copy.front(), next,
                       llvm::MDBuilder(builder.getContext()).createLikelyBranchWeights());
  for (llvm::BasicBlock* block : copy)
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(*block))
      if (llvm::isa<llvm::ReturnInst>(instruction)) {
        llvm::IRBuilder<>(&instruction).CreateBr(next);
        instruction.eraseFromParent();
      } else if (auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
                 call && call->getCalledOperand()->getName() == position_marker &&
                 call->getArgOperand(1) == builder.getInt32(0)) {
        replace_and_erase(*call, id);
      }
  builder.SetInsertPoint(next);
}

} // namespace

llvm::Value* mark_position(llvm::IRBuilder<>& builder, llvm::Value* position, unsigned dimension,
                           std::uint32_t count) {
  llvm::CallInst* marker =
      call_named(builder, position_marker, position->getType(), {position, builder.getInt32(dimension)});
  marker->setDoesNotAccessMemory();
  marker->setDoesNotThrow();
  marker->addFnAttr(llvm::Attribute::WillReturn);
  marker->addRetAttr(llvm::Attribute::NoUndef);
  marker->addRangeRetAttr(llvm::ConstantRange(llvm::APInt(32, 0), llvm::APInt(32, count)));
  return marker;
}

void unmark_positions(llvm::Function& kernel) {
  for (llvm::CallInst* marker : calls_to(kernel, position_marker))
    replace_and_erase(*marker, marker->getArgOperand(0));
}

// Each copy keeps the test of the hardware thread's own position, which no id of that thread is below.
void coarsen(const Unit& unit, llvm::Function& kernel, IdIntrinsics ids, unsigned factor, Spacing spacing) {
  expect_no_early_return(kernel);
  forget_alias_scopes(kernel);
  const llvm::SmallVector<llvm::BasicBlock*> body(llvm::make_pointer_range(kernel));
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(kernel.getContext(), "", &kernel, body.front()));
  const StructAccess header(builder, builder.CreateAddrSpaceCast(kernel.getArg(0), builder.getPtrTy()));
  const LaunchFacts launch = unit.facts.launch.value_or(LaunchFacts{});
  llvm::Value* count = header.u32(offsetof(abi::LaunchHeader, count));
  llvm::Value* size = header.u32(offsetof(abi::LaunchHeader, block_size));
  llvm::Value* thread = create_id(builder, ids.thread, launch.block[0]);
  llvm::Value* block = create_id(builder, ids.block, launch.most_blocks(0, factor));

  const bool is_adjacent = spacing == Spacing::adjacent;
  const auto times_factor = [&](llvm::Value* value) {
    return builder.CreateNUWMul(value, builder.getInt32(factor));
  };
  llvm::Value* first = builder.CreateNUWAdd(times_factor(builder.CreateNUWMul(block, size)),
                                            is_adjacent ? times_factor(thread) : thread);

  llvm::Value* step = is_adjacent ? builder.getInt32(1) : size;
  llvm::BasicBlock* loop = llvm::BasicBlock::Create(kernel.getContext(), "", &kernel);
  llvm::BasicBlock* entry = offer_checked_path(builder, loop);
  for (const unsigned index : llvm::seq(factor)) {
    llvm::Value* id = builder.CreateNUWAdd(first, builder.CreateNUWMul(step, builder.getInt32(index)));
    run_copy(builder, body, id, builder.CreateICmpULT(id, count));
  }
  builder.CreateRetVoid();

  // A loop needs few registers, and shares no values with the copies.
  builder.SetInsertPoint(loop);
  llvm::PHINode* index = builder.CreatePHI(builder.getInt32Ty(), 2);
  llvm::Value* id = builder.CreateNUWAdd(first, builder.CreateNUWMul(step, index));
  run_copy(builder, body, id, builder.CreateICmpULT(id, count));
  llvm::Value* next = builder.CreateNUWAdd(index, builder.getInt32(1));
  index->addIncoming(builder.getInt32(0), entry);
  index->addIncoming(next, builder.GetInsertBlock());
  llvm::BasicBlock* done = llvm::BasicBlock::Create(kernel.getContext(), "", &kernel);
  builder.CreateCondBr(builder.CreateICmpULT(next, builder.getInt32(factor)), loop, done)
      ->setMetadata(llvm::LLVMContext::MD_loop,
                    with_loop_option(kernel.getContext(),
                                     with_loop_option(kernel.getContext(), nullptr, rare_loop_option),
                                     "llvm.loop.unroll.disable"));
  llvm::IRBuilder<>(done).CreateRetVoid();
  llvm::DeleteDeadBlocks(body);
  apply_facts(unit, kernel);
}

} // namespace kiln::compiler

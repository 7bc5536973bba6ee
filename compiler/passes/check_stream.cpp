// Waiting for the stream's state at the kernel's entry would add a trip to memory to every launch. So the
// load starts there, and the test comes only where the kernel could first do harm: where it writes, or lets
// a value from memory, which the failed kernel may have spoiled, pick an address or a branch.
#include "passes/check_stream.hpp"

#include "passes/primitives.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace kiln::compiler {
namespace {

using Values = llvm::SetVector<const llvm::Value*>;

Values values_from_memory(llvm::Function& kernel) {
  Values values;
  for (const llvm::LoadInst* load : instructions_of<llvm::LoadInst>(kernel))
    if (llvm::getUnderlyingObject(load->getPointerOperand()) != kernel.getArg(0))
      values.insert(load);
  for (std::size_t next = 0; next < values.size(); ++next)
    values.insert_range(values[next]->users());
  return values;
}

bool can_do_harm(const llvm::Instruction& instruction, const Values& from_memory) {
  if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction))
    return !load->isSimple() || from_memory.contains(load->getPointerOperand());
  if (instruction.isTerminator())
    return from_memory.contains(&instruction);
  return (instruction.mayHaveSideEffects() || instruction.mayReadFromMemory()) &&
         !llvm::isAssumeLikeIntrinsic(&instruction);
}

/// The last point outside all loops that comes before all harm, or null if the kernel can do none.
llvm::Instruction* latest_point(llvm::Function& kernel, const llvm::DominatorTree& dominators,
                                const llvm::LoopInfo& loops) {
  // Recording a failure does nothing on a stream that has one.
  std::vector<llvm::AtomicCmpXchgInst*> claims = instructions_of<llvm::AtomicCmpXchgInst>(kernel);
  llvm::erase_if(claims,
                 [](const llvm::Instruction* claim) { return !claim->hasMetadata(failure_claim_metadata); });
  const auto records_failure = [&](const llvm::Instruction& instruction) {
    return llvm::any_of(claims, [&](const llvm::Instruction* claim) {
      return claim == &instruction || dominators.dominates(claim, &instruction);
    });
  };

  const Values from_memory = values_from_memory(kernel);
  llvm::Instruction* point = nullptr;
  for (llvm::Instruction& instruction : llvm::instructions(kernel))
    if (can_do_harm(instruction, from_memory) && !records_failure(instruction))
      point = point ? dominators.findNearestCommonDominator(point, &instruction) : &instruction;
  while (const llvm::Loop* loop = point ? loops.getLoopFor(point->getParent()) : nullptr)
    point = dominators[loop->getHeader()]->getIDom()->getBlock()->getTerminator();
  return point;
}

} // namespace

llvm::Value* load_failed_launch(llvm::IRBuilder<>& builder, const StructAccess& header,
                                unsigned address_space) {
  llvm::Value* state = builder.CreateAddrSpaceCast(header.pointer(offsetof(abi::LaunchHeader, state)),
                                                   builder.getPtrTy(address_space));
  return StructAccess(builder, state).u32(offsetof(abi::KernelState, failed_launch));
}

llvm::Value* is_skipped(llvm::IRBuilder<>& builder, const StructAccess& header, llvm::Value* failed_launch) {
  llvm::Value* is_another =
      builder.CreateICmpNE(failed_launch, header.u32(offsetof(abi::LaunchHeader, launch)));
  return builder.CreateAnd(builder.CreateIsNotNull(failed_launch), is_another);
}

llvm::PreservedAnalyses CheckStream::run(llvm::Function& function, llvm::FunctionAnalysisManager& analyses) {
  llvm::Instruction* point =
      function.hasKernelCallingConv()
          ? latest_point(function, analyses.getResult<llvm::DominatorTreeAnalysis>(function),
                         analyses.getResult<llvm::LoopAnalysis>(function))
          : nullptr;
  if (!point)
    return llvm::PreservedAnalyses::all();

  constexpr unsigned global_address_space = 1;
  llvm::IRBuilder<> builder(&function.getEntryBlock(),
                            function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  const StructAccess header(builder, function.getArg(0));
  llvm::Value* failed_launch = load_failed_launch(builder, header, global_address_space);
  builder.SetInsertPoint(point);
  // Keeps the code generator from sinking the kernel's own loads below the test.
  create_compiler_barrier(builder);
  llvm::Instruction* end =
      llvm::SplitBlockAndInsertIfThen(is_skipped(builder, header, failed_launch), point, true);
  llvm::ReplaceInstWithInst(end, llvm::ReturnInst::Create(function.getContext()));
  return llvm::PreservedAnalyses::none();
}

} // namespace kiln::compiler

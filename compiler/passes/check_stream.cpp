// Waiting for the stream's state at the kernel's entry would add a trip to memory to every launch. So the
// load starts there, and the test comes only where the kernel could first do harm: where it writes, or lets
// a value from memory, which the failed kernel may have spoiled, pick an address or a branch.
#include "passes/check_stream.hpp"

#include "passes/primitives.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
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

bool is_barrier(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  return call && call->getIntrinsicID() == llvm::Intrinsic::nvvm_barrier_cta_sync_all;
}

/// Local and shared memory end with the launch, and an image has no other variable to write.
bool is_scratch(const llvm::Value* pointer) {
  return llvm::isa<llvm::AllocaInst, llvm::GlobalVariable>(llvm::getUnderlyingObject(pointer));
}

bool can_do_harm(const llvm::Instruction& instruction, const Values& from_memory) {
  if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction))
    return !load->isSimple() || from_memory.contains(load->getPointerOperand());
  if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction))
    return !is_scratch(store->getPointerOperand()) || from_memory.contains(store->getPointerOperand());
  if (instruction.isTerminator())
    return from_memory.contains(&instruction);
  return (instruction.mayHaveSideEffects() || instruction.mayReadFromMemory()) &&
         !llvm::isAssumeLikeIntrinsic(&instruction) && !is_barrier(instruction);
}

/// The last point outside all loops that comes before all harm, or null if the kernel can do none.
llvm::Instruction* latest_point(llvm::Function& kernel, const Values& from_memory,
                                const llvm::DominatorTree& dominators, const llvm::LoopInfo& loops) {
  // Recording a failure does nothing on a stream that has one.
  std::vector<llvm::AtomicCmpXchgInst*> claims = instructions_of<llvm::AtomicCmpXchgInst>(kernel);
  llvm::erase_if(claims,
                 [](const llvm::Instruction* claim) { return !claim->hasMetadata(failure_claim_metadata); });
  const auto records_failure = [&](const llvm::Instruction& instruction) {
    return llvm::any_of(claims, [&](const llvm::Instruction* claim) {
      return claim == &instruction || dominators.dominates(claim, &instruction);
    });
  };

  llvm::Instruction* point = nullptr;
  for (llvm::Instruction& instruction : llvm::instructions(kernel))
    if (can_do_harm(instruction, from_memory) && !records_failure(instruction))
      point = point ? dominators.findNearestCommonDominator(point, &instruction) : &instruction;
  while (const llvm::Loop* loop = point ? loops.getLoopFor(point->getParent()) : nullptr)
    point = dominators[loop->getHeader()]->getIDom()->getBlock()->getTerminator();
  return point;
}

/// The numbers from memory that are made before `point`, and used from there on.
std::vector<llvm::Instruction*> live_at(llvm::Instruction& point, const Values& from_memory,
                                        const llvm::DominatorTree& dominators) {
  std::vector<llvm::Instruction*> live = instructions_of<llvm::Instruction>(*point.getFunction());
  llvm::erase_if(live, [&](const llvm::Instruction* value) {
    return !from_memory.contains(value) || value->getType()->getPrimitiveSizeInBits() == 0 ||
           !dominators.dominates(value, &point) || llvm::none_of(value->users(), [&](const llvm::User* user) {
             return user == &point || dominators.dominates(&point, llvm::cast<llvm::Instruction>(user));
           });
  });
  return live;
}

/// NVIDIA's assembler sinks a load below a test unless both ways need its value.
void consume(llvm::IRBuilder<>& builder, llvm::ArrayRef<llvm::Instruction*> values,
             const StructAccess& state) {
  llvm::Value* mixed = nullptr;
  for (llvm::Value* value : values) {
    llvm::Value* bits =
        builder.CreateBitCast(value, builder.getIntNTy(value->getType()->getPrimitiveSizeInBits()));
    bits = builder.CreateZExtOrTrunc(bits, builder.getInt32Ty());
    mixed = mixed ? builder.CreateXor(mixed, bits) : bits;
  }
  if (mixed)
    state.store(mixed, offsetof(abi::KernelState, discarded));
}

StructAccess state_of(llvm::IRBuilder<>& builder, const StructAccess& header, unsigned address_space) {
  return {builder, builder.CreateAddrSpaceCast(header.pointer(offsetof(abi::LaunchHeader, state)),
                                               builder.getPtrTy(address_space))};
}

} // namespace

llvm::Value* load_failed_launch(llvm::IRBuilder<>& builder, const StructAccess& header,
                                unsigned address_space) {
  return state_of(builder, header, address_space).u32(offsetof(abi::KernelState, failed_launch));
}

llvm::Value* is_skipped(llvm::IRBuilder<>& builder, const StructAccess& header, llvm::Value* failed_launch) {
  llvm::Value* is_another =
      builder.CreateICmpNE(failed_launch, header.u32(offsetof(abi::LaunchHeader, launch)));
  return builder.CreateAnd(builder.CreateIsNotNull(failed_launch), is_another);
}

llvm::PreservedAnalyses CheckStream::run(llvm::Function& function, llvm::FunctionAnalysisManager& analyses) {
  if (!function.hasKernelCallingConv())
    return llvm::PreservedAnalyses::all();
  const Values from_memory = values_from_memory(function);
  const auto& dominators = analyses.getResult<llvm::DominatorTreeAnalysis>(function);
  llvm::Instruction* point =
      latest_point(function, from_memory, dominators, analyses.getResult<llvm::LoopAnalysis>(function));
  if (!point)
    return llvm::PreservedAnalyses::all();
  const bool is_nvidia = function.getParent()->getTargetTriple().isNVPTX();
  const auto live = is_nvidia ? live_at(*point, from_memory, dominators) : std::vector<llvm::Instruction*>();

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
  if (is_nvidia) {
    builder.SetInsertPoint(end);
    consume(builder, live, state_of(builder, header, global_address_space));
  }
  llvm::ReplaceInstWithInst(end, llvm::ReturnInst::Create(function.getContext()));
  return llvm::PreservedAnalyses::none();
}

} // namespace kiln::compiler

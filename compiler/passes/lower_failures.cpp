// A trap would kill a GPU's whole context. Instead the failing thread returns, and the first to fail
// leaves a record for the host. A thread that has returned counts as arrived at any barrier.
#include "passes/lower_failures.hpp"

#include "passes/call_chain.hpp"
#include "passes/ir_utilities.hpp"
#include "passes/primitives.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

namespace kiln::compiler {
namespace {

void create_return(llvm::IRBuilder<>& builder) {
  llvm::Type* type = builder.getCurrentFunctionReturnType();
  if (type->isVoidTy())
    builder.CreateRetVoid();
  else
    builder.CreateRet(llvm::PoisonValue::get(type));
}

/// The one block of a function in which all its failures are recorded.
struct Recorder {
  llvm::PHINode* site = nullptr;
  std::array<llvm::PHINode*, 2> values{};
};

Recorder create_recorder(llvm::Function& function) {
  llvm::LLVMContext& context = function.getContext();
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(context, "", &function));
  llvm::BasicBlock* write = llvm::BasicBlock::Create(context, "", &function);
  llvm::BasicBlock* leave = llvm::BasicBlock::Create(context, "", &function);
  const auto create_phi = [&] { return builder.CreatePHI(builder.getInt64Ty(), 2); };
  const Recorder recorder{.site = builder.CreatePHI(builder.getInt32Ty(), 2),
                          .values = {create_phi(), create_phi()}};

  const StructAccess thread(builder, context_of(function));
  const StructAccess header(builder, thread.pointer(offsetof(ThreadContext, header)));
  const StructAccess state(builder, header.pointer(offsetof(abi::LaunchHeader, state)));
  llvm::Instruction* claim = builder.CreateAtomicCmpXchg(
      state.address(offsetof(abi::KernelState, failed_launch)), builder.getInt32(0),
      header.u32(offsetof(abi::LaunchHeader, launch)), llvm::Align(4), llvm::AtomicOrdering::Monotonic,
      llvm::AtomicOrdering::Monotonic);
  claim->setMetadata(failure_claim_metadata, llvm::MDNode::get(context, {}));
  builder.CreateCondBr(builder.CreateExtractValue(claim, 1), write, leave);

  builder.SetInsertPoint(write);
  const StructAccess record(builder, state.pointer(offsetof(abi::KernelState, record)));
  record.store(header.u32(offsetof(abi::LaunchHeader, kernel)), offsetof(abi::FailureRecord, kernel));
  record.store(recorder.site, offsetof(abi::FailureRecord, site));
  for (const unsigned index : llvm::seq(2U))
    record.store(recorder.values[index], offsetof(abi::FailureRecord, values), index);
  for (const unsigned dimension : llvm::seq(3U))
    record.store(thread.u64(offsetof(ThreadContext, global_id), dimension),
                 offsetof(abi::FailureRecord, thread), dimension);
  builder.CreateBr(leave);

  builder.SetInsertPoint(leave);
  thread.store(builder.getInt8(1), offsetof(ThreadContext, failed));
  create_return(builder);
  return recorder;
}

FailureSite describe(const llvm::CallInst& call, bool is_index_error) {
  Frame frame = user_frame(call);
  llvm::StringRef message;
  if (!is_index_error && !llvm::getConstantStringInfo(call.getArgOperand(0), message))
    message = "a check failed";
  return {.cause = is_index_error ? FailureSite::Cause::index_out_of_range : FailureSite::Cause::message,
          .message = message.str(),
          .file = std::move(frame.file),
          .line = frame.line};
}

void mark_unlikely(llvm::BasicBlock& block) {
  for (llvm::BasicBlock* predecessor : llvm::predecessors(&block))
    if (auto* branch = llvm::dyn_cast<llvm::BranchInst>(predecessor->getTerminator());
        branch && branch->isConditional()) {
      llvm::MDBuilder weights(block.getContext());
      branch->setMetadata(llvm::LLVMContext::MD_prof, branch->getSuccessor(0) == &block
                                                          ? weights.createUnlikelyBranchWeights()
                                                          : weights.createLikelyBranchWeights());
    }
}

void branch_to(const Recorder& recorder, llvm::CallInst& call, std::size_t site, bool has_values) {
  llvm::IRBuilder<> builder(call.getContext());
  llvm::BasicBlock* block = call.getParent();
  recorder.site->addIncoming(builder.getInt32(site), block);
  for (const unsigned index : llvm::seq(2U))
    recorder.values[index]->addIncoming(has_values ? call.getArgOperand(index) : builder.getInt64(0), block);
  llvm::changeToUnreachable(&call);
  llvm::ReplaceInstWithInst(block->getTerminator(), llvm::BranchInst::Create(recorder.site->getParent()));
  mark_unlikely(*block);
}

void return_if_failed(llvm::CallInst& call) {
  llvm::Instruction* next = call.getNextNode();
  llvm::IRBuilder<> builder(next);
  llvm::Value* failed = StructAccess(builder, context_of(*call.getFunction()))
                            .load(builder.getInt8Ty(), offsetof(ThreadContext, failed));
  llvm::Instruction* end =
      llvm::SplitBlockAndInsertIfThen(builder.CreateIsNotNull(failed), next, true,
                                      llvm::MDBuilder(call.getContext()).createUnlikelyBranchWeights());
  builder.SetInsertPoint(end);
  create_return(builder);
  end->eraseFromParent();
}

} // namespace

void lower_failures(Unit& unit, llvm::ArrayRef<llvm::CallInst*> calls) {
  llvm::MapVector<llvm::Function*, Recorder> recorders;
  for (const llvm::StringRef name : primitive::failures)
    for (llvm::CallInst* call : calls_to(unit.module, name)) {
      Recorder& recorder = recorders[call->getFunction()];
      if (!recorder.site)
        recorder = create_recorder(*call->getFunction());
      const bool is_index_error = name == primitive::index_error;
      unit.info.failure_sites.push_back(describe(*call, is_index_error));
      branch_to(recorder, *call, unit.info.failure_sites.size() - 1, is_index_error);
    }

  if (recorders.size() > recorders.count(unit.thread))
    for (llvm::CallInst* call : calls)
      return_if_failed(*call);
}

} // namespace kiln::compiler

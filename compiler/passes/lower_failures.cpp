// A trap would kill a GPU's whole context. Instead the failing thread returns, and the first to fail
// leaves a record for the host. A thread that has returned counts as arrived at any barrier.
#include "passes/lower_failures.hpp"

#include "passes/call_chain.hpp"
#include "passes/failure_calls.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/PatternMatch.h>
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
  std::vector<llvm::PHINode*> values;
};

Recorder create_recorder(llvm::Function& function, unsigned values) {
  llvm::LLVMContext& context = function.getContext();
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(context, "", &function));
  llvm::BasicBlock* write = llvm::BasicBlock::Create(context, "", &function);
  llvm::BasicBlock* leave = llvm::BasicBlock::Create(context, "", &function);
  Recorder recorder{.site = builder.CreatePHI(builder.getInt32Ty(), 2), .values = {}};
  while (recorder.values.size() < values)
    recorder.values.push_back(builder.CreatePHI(builder.getInt64Ty(), 2));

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
  for (const unsigned index : llvm::seq(values))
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

bool is_index_error(const llvm::CallInst& call) {
  return call.getCalledOperand()->getName() == primitive::index_error;
}

/// Without the zeros at the end, which the record has already.
std::vector<llvm::Value*> values_of(const llvm::CallInst& call) {
  std::vector<llvm::Value*> values(call.arg_begin() + (is_index_error(call) ? 0 : FailureCall::first_value),
                                   call.arg_end());
  while (!values.empty() && llvm::PatternMatch::match(values.back(), llvm::PatternMatch::m_Zero()))
    values.pop_back();
  return values;
}

FailureSite describe(const llvm::CallInst& call) {
  Frame frame = user_frame(call);
  FailureSite site{.message = FailureSite::index_message,
                   .kinds = FailureSite::index_kinds,
                   .file = std::move(frame.file),
                   .line = frame.line};
  if (is_index_error(call))
    return site;
  site.message = constant_string(call.getArgOperand(FailureCall::message_operand)).value_or("a check failed");
  if (const auto detail = constant_string(call.getArgOperand(FailureCall::detail_operand));
      detail && !detail->empty())
    site.message += ": " + detail->str();
  site.kinds = constant_string(call.getArgOperand(FailureCall::kinds_operand)).value_or("");
  return site;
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

void branch_to(const Recorder& recorder, llvm::CallInst& call, std::size_t site) {
  llvm::IRBuilder<> builder(call.getContext());
  llvm::BasicBlock* block = call.getParent();
  recorder.site->addIncoming(builder.getInt32(site), block);
  std::vector<llvm::Value*> values = values_of(call);
  values.resize(recorder.values.size(), builder.getInt64(0));
  for (const auto [phi, value] : llvm::zip(recorder.values, values))
    phi->addIncoming(value, block);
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
  llvm::MapVector<llvm::Function*, std::vector<llvm::CallInst*>> failing;
  for (const llvm::StringRef name : primitive::failures)
    for (llvm::CallInst* call : calls_to(unit.module, name))
      failing[call->getFunction()].push_back(call);

  for (const auto& [function, failures] : failing) {
    std::size_t values = 0;
    for (const llvm::CallInst* call : failures)
      values = std::max(values, values_of(*call).size());
    const Recorder recorder = create_recorder(*function, values);
    for (llvm::CallInst* call : failures) {
      unit.info.failure_sites.push_back(describe(*call));
      branch_to(recorder, *call, unit.info.failure_sites.size() - 1);
    }
  }
  if (failing.size() > failing.count(unit.thread))
    for (llvm::CallInst* call : calls)
      return_if_failed(*call);
}

} // namespace kiln::compiler

// OpenCL demands that every thread of a block reach each barrier, and has no waves that Kiln could count on.
// So a kernel with either runs in phases, and between two the block agrees on the next.
#include "targets/spirv.hpp"

#include "passes/check_stream.hpp"
#include "passes/primitives.hpp"
#include "targets/kernel_builder.hpp"
#include "targets/phases.hpp"

#include <llvm/IR/IntrinsicInst.h>

namespace kiln::compiler::spirv {
namespace {

class SpirvKernelBuilder : public KernelBuilder {
public:
  SpirvKernelBuilder(Unit& unit, llvm::Function& kernel, const Phases& phases)
      : KernelBuilder(unit, kernel), unit_(unit), shared_(CreateAddrSpaceCast(kernel.getArg(1), getPtrTy())) {
    return_unless(
        CreateNot(is_skipped(*this, header(), load_failed_launch(*this, header(), global_address_space))));
    context().store(shared_at(0), offsetof(ThreadContext, static_shared));
    if (phases.count > 1)
      votes_ = take_shared(ballots * phase_bytes);
    if (phases.last_of_waves != 0)
      frames_ = take_shared(3 * lanes() * phase_bytes);
    context().store(take_shared(0, abi::shared_alignment), offsetof(ThreadContext, dynamic_shared));
    for (const unsigned dimension : {2, 1, 0}) {
      llvm::Value* thread = query("_Z12get_local_idj", dimension);
      set_ids(dimension, thread, query("_Z12get_group_idj", dimension));
      llvm::Value* size = header().u32(offsetof(abi::LaunchHeader, block_size), dimension);
      lane_ = CreateAdd(CreateMul(lane_, size), thread);
      threads_ = CreateMul(threads_, size);
    }
    context().store(CreateAnd(lane_, unit.wave_size - 1), offsetof(ThreadContext, lane_id));
  }

  void run_phases(const Phases& phases) {
    const auto vote = [&](llvm::Value* round, unsigned ahead) {
      return CreateGEP(getInt32Ty(), votes_,
                       CreateURem(CreateAdd(round, getInt32(ahead)), getInt32(ballots)));
    };
    const auto element = [&](PhaseArray array, llvm::Value* lane) {
      return phase_element(*this, frames_, getInt64(lanes()), array, CreateZExt(lane, getInt64Ty()));
    };
    llvm::Value* next = create_local(*this, phase_bytes, phase_bytes);
    CreateStore(getInt32(0), next);
    when(CreateIsNull(lane_), [&] {
      CreateStore(getInt32(finished_phase), vote(getInt32(0), 0));
      for (const unsigned missing : llvm::seq(phases.last_of_waves == 0 ? 0 : unit_.wave_size - 1))
        CreateStore(getInt32(0),
                    element(PhaseArray::seen, CreateBinaryIntrinsic(llvm::Intrinsic::umin,
                                                                    CreateAdd(threads_, getInt32(missing)),
                                                                    getInt32(lanes() - 1))));
    });
    barrier();

    llvm::BasicBlock* before = GetInsertBlock();
    llvm::BasicBlock* head = create_block();
    CreateBr(head);
    SetInsertPoint(head);
    llvm::PHINode* phase = CreatePHI(getInt32Ty(), 2);
    llvm::PHINode* round = CreatePHI(getInt32Ty(), 2);
    when(CreateICmpEQ(CreateLoad(getInt32Ty(), next), phase), [&] {
      CreateStore(getInt32(finished_phase), next);
      call_thread({phase, next, frames_, getInt64(lanes()), CreateZExt(lane_, getInt64Ty())});
      llvm::Value* failed = CreateIsNotNull(context().load(getInt8Ty(), offsetof(ThreadContext, failed)));
      CreateStore(CreateSelect(failed, getInt32(failed_phase), CreateLoad(getInt32Ty(), next)), next);
    });
    llvm::Value* own = CreateLoad(getInt32Ty(), next);
    // Threads mostly agree, and then only the first needs an atomic operation.
    when(CreateICmpULT(own, CreateLoad(getInt32Ty(), vote(round, 0), true)), [&] {
      CreateAtomicRMW(llvm::AtomicRMWInst::UMin, vote(round, 0), own, llvm::Align(phase_bytes),
                      llvm::AtomicOrdering::Monotonic, getContext().getOrInsertSyncScopeID("workgroup"));
    });
    when(CreateIsNull(lane_), [&] { CreateStore(getInt32(finished_phase), vote(round, 1)); });
    barrier();
    llvm::Value* chosen = CreateLoad(getInt32Ty(), vote(round, 0));
    if (phases.last_of_waves != 0) {
      CreateStore(CreateSelect(CreateICmpEQ(own, chosen),
                               CreateLoad(getInt32Ty(), element(PhaseArray::sent, lane_)), getInt32(0)),
                  element(PhaseArray::seen, lane_));
      barrier();
    }
    phase->addIncoming(getInt32(0), before);
    phase->addIncoming(chosen, GetInsertBlock());
    round->addIncoming(getInt32(0), before);
    round->addIncoming(CreateURem(CreateAdd(round, getInt32(1)), getInt32(ballots)), GetInsertBlock());
    llvm::BasicBlock* done = create_block();
    CreateCondBr(CreateICmpULT(CreateSub(chosen, getInt32(1)), getInt32(phases.count - 1)), head, done);
    SetInsertPoint(done);
  }

private:
  /// The block votes in each of three words in turn, so that one can be reset while another is read.
  static constexpr unsigned ballots = 3;

  [[nodiscard]] std::uint32_t lanes() const { return llvm::alignTo(unit_.info.max_threads, unit_.wave_size); }
  llvm::Value* shared_at(std::uint32_t offset) { return CreatePtrAdd(shared_, getInt64(offset)); }

  llvm::Value* take_shared(std::uint32_t bytes, std::uint32_t alignment = phase_bytes) {
    const std::uint32_t offset = llvm::alignTo(unit_.info.static_shared_bytes, alignment);
    unit_.info.static_shared_bytes = offset + bytes;
    return shared_at(offset);
  }

  llvm::Value* query(const char* name, unsigned dimension) {
    llvm::CallInst* call = call_named(*this, name, getInt64Ty(), getInt32(dimension));
    call->setDoesNotAccessMemory();
    call->setDoesNotThrow();
    call->addFnAttr(llvm::Attribute::WillReturn);
    return CreateTrunc(call, getInt32Ty());
  }

  void barrier() {
    constexpr unsigned sequential = 0x10;
    llvm::CallInst* call = call_named(*this, "_Z22__spirv_ControlBarrieriii", getVoidTy(),
                                      {getInt32(workgroup_scope), getInt32(workgroup_scope),
                                       getInt32(shared_and_global_memory | sequential)});
    call->setConvergent();
    call->setCannotDuplicate();
  }

  void when(llvm::Value* condition, llvm::function_ref<void()> body) {
    llvm::BasicBlock* then = create_block();
    llvm::BasicBlock* after = create_block();
    CreateCondBr(condition, then, after);
    SetInsertPoint(then);
    body();
    CreateBr(after);
    SetInsertPoint(after);
  }

  Unit& unit_;
  /// All of it is one parameter, since PoCL would give the blocks that run at once the same variable.
  llvm::Value* shared_;
  llvm::Value* votes_ = nullptr;
  llvm::Value* frames_ = llvm::Constant::getNullValue(getPtrTy());
  /// The thread's position in the block, and the block's size.
  llvm::Value* lane_ = getInt32(0);
  llvm::Value* threads_ = getInt32(1);
};

} // namespace

llvm::Function& add_kernel(Unit& unit) {
  for (llvm::CallInst* call : calls_to(unit.module, primitive::pause))
    call->eraseFromParent();
  const Phases phases = split_into_phases(unit, Frames::on_stack);

  const std::size_t bytes =
      llvm::alignTo(abi::parameter_bytes(unit.info.arguments.size), abi::argument_alignment);
  const bool is_by_value = bytes <= abi::max_opencl_value_bytes;
  llvm::Function& kernel =
      declare_kernel(unit.module, {is_by_value ? 0 : global_address_space, shared_address_space});
  kernel.setCallingConv(llvm::CallingConv::SPIR_KERNEL);
  kernel.setConvergent();
  if (llvm::LLVMContext& context = kernel.getContext(); is_by_value)
    kernel.addParamAttr(
        0, llvm::Attribute::getWithByValType(context, llvm::StructType::get(llvm::ArrayType::get(
                                                          llvm::Type::getInt64Ty(context), bytes / 8))));

  SpirvKernelBuilder builder(unit, kernel, phases);
  if (phases.count == 1)
    builder.call_thread();
  else
    builder.run_phases(phases);
  builder.finish();
  // Inlining has made the thread's variables last for one phase.
  for (llvm::LifetimeIntrinsic* marker : instructions_of<llvm::LifetimeIntrinsic>(kernel))
    marker->eraseFromParent();
  return kernel;
}

} // namespace kiln::compiler::spirv

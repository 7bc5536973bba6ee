#include "targets/host_kernel.hpp"

#include "passes/check_stream.hpp"
#include "passes/primitives.hpp"
#include "targets/kernel_builder.hpp"
#include "targets/phases.hpp"

#include <limits>

namespace kiln::compiler {
namespace {

class HostKernelBuilder : public KernelBuilder {
public:
  HostKernelBuilder(Unit& unit, llvm::Function& kernel)
      : KernelBuilder(unit, kernel), unit_(unit), work_(*this, kernel.getArg(1)) {
    return_unless(CreateNot(is_skipped(*this, header(), load_failed_launch(*this, header()))));
    for (const unsigned dimension : llvm::seq(3U)) {
      first_[dimension] = work_.u64(offsetof(abi::CpuWork, first), dimension);
      count_[dimension] = work_.u64(offsetof(abi::CpuWork, count), dimension);
      if (unit.facts.launch)
        apply(*unit.facts.launch, dimension);
      if (unit.info.uses_blocks())
        CreateAssumption(
            CreateICmpULT(CreateSub(count_[dimension], getInt64(1)), getInt64(abi::max_block_threads)));
      context().store(work_.u32(offsetof(abi::CpuWork, block_id), dimension),
                      offsetof(ThreadContext, block_id), dimension);
    }
    context().store(work_.pointer(offsetof(abi::CpuWork, static_shared)),
                    offsetof(ThreadContext, static_shared));
    context().store(work_.pointer(offsetof(abi::CpuWork, dynamic_shared)),
                    offsetof(ThreadContext, dynamic_shared));
  }

  void run_each_thread() {
    // The iterations of the loop would share the thread's locals.
    const bool is_parallel = instructions_of<llvm::AllocaInst>(*unit_.thread).empty();
    for_each_thread([&](llvm::Value* /*lane*/) {
      llvm::CallInst* call = call_thread();
      if (is_parallel)
        mark_parallel(call);
    });
  }

  void run_phases(const Phases& phases) {
    llvm::Value* frames = work_.pointer(offsetof(abi::CpuWork, frames));
    llvm::Value* threads = CreateMul(CreateMul(count_[0], count_[1]), count_[2]);
    llvm::Value* lanes = CreateAnd(CreateAdd(threads, getInt64(abi::cpu_frame_alignment - 1)),
                                   -std::uint64_t{abi::cpu_frame_alignment});
    llvm::Value* block_next = create_local(*this, phase_bytes, phase_bytes);
    llvm::Value* thread_next = create_local(*this, phase_bytes, phase_bytes);

    llvm::BasicBlock* done = create_block();
    llvm::BasicBlock* dispatch = create_block();
    llvm::IRBuilder<> dispatcher(dispatch);
    llvm::SwitchInst* choose = dispatcher.CreateSwitch(dispatcher.CreateLoad(getInt32Ty(), block_next), done);

    for (const unsigned phase : llvm::seq(phases.count)) {
      if (phase > 0) {
        SetInsertPoint(create_block());
        choose->addCase(getInt32(phase), GetInsertBlock());
        if (phase <= phases.last_of_waves)
          show_sent_values(phase, frames, lanes, threads);
      }
      CreateStore(getInt32(finished_phase), block_next);
      for_each_thread([&](llvm::Value* lane) {
        llvm::Value* waiting_for = phase_element(*this, frames, lanes, PhaseArray::next, lane);
        llvm::Value* current = phase == 0 ? static_cast<llvm::Value*>(getInt32(0))
                                          : mark_parallel(CreateLoad(getInt32Ty(), waiting_for));
        CreateStore(current, thread_next);
        llvm::BasicBlock* run = create_block();
        llvm::BasicBlock* after = create_block();
        CreateCondBr(CreateICmpEQ(current, getInt32(phase)), run, after);

        SetInsertPoint(run);
        CreateStore(getInt32(finished_phase), thread_next);
        mark_parallel(call_thread({getInt32(phase), thread_next, frames, lanes, lane}));
        llvm::Value* failed = CreateIsNotNull(context().load(getInt8Ty(), offsetof(ThreadContext, failed)));
        CreateStore(CreateSelect(failed, getInt32(failed_phase), CreateLoad(getInt32Ty(), thread_next)),
                    thread_next);
        CreateBr(after);

        SetInsertPoint(after);
        llvm::Value* next = CreateLoad(getInt32Ty(), thread_next);
        mark_parallel(CreateStore(next, waiting_for));
        CreateStore(CreateBinaryIntrinsic(llvm::Intrinsic::umin, next, CreateLoad(getInt32Ty(), block_next)),
                    block_next);
      });
      CreateBr(dispatch);
    }
    SetInsertPoint(done);
  }

private:
  using Body = llvm::function_ref<void(llvm::Value*)>;

  void apply(const LaunchFacts& launch, unsigned dimension) {
    const std::uint64_t threads = launch.most_threads(dimension);
    CreateAssumption(CreateICmpULT(first_[dimension], getInt64(threads)));
    CreateAssumption(CreateICmpULT(CreateSub(count_[dimension], getInt64(1)), getInt64(threads)));
    if (unit_.info.uses_blocks() && launch.block[dimension] != 0)
      count_[dimension] = getInt64(launch.block[dimension]);
  }

  /// Threads are independent within a phase, so the vectoriser need not prove that buffers are apart.
  llvm::Instruction* mark_parallel(llvm::Instruction* access) {
    access->setMetadata(llvm::LLVMContext::MD_access_group, accesses_);
    return access;
  }

  void show_sent_values(unsigned phase, llvm::Value* frames, llvm::Value* lanes, llvm::Value* threads) {
    repeat(lanes, [&](llvm::Value* lane) {
      const auto element = [&](PhaseArray array) { return phase_element(*this, frames, lanes, array, lane); };
      llvm::Value* takes_part = CreateLogicalAnd(
          CreateICmpULT(lane, threads),
          CreateICmpEQ(CreateLoad(getInt32Ty(), element(PhaseArray::next)), getInt32(phase)));
      CreateStore(CreateSelect(takes_part, CreateLoad(getInt32Ty(), element(PhaseArray::sent)), getInt32(0)),
                  element(PhaseArray::seen));
    });
  }

  /// `count` is at least one.
  llvm::BranchInst* repeat(llvm::Value* count, Body body) {
    llvm::BasicBlock* before = GetInsertBlock();
    llvm::BasicBlock* head = create_block();
    CreateBr(head);
    SetInsertPoint(head);
    llvm::PHINode* index = CreatePHI(getInt64Ty(), 2);
    body(index);
    llvm::Value* next = CreateAdd(index, getInt64(1), "", true, true);
    index->addIncoming(getInt64(0), before);
    index->addIncoming(next, GetInsertBlock());
    llvm::BasicBlock* after = create_block();
    llvm::BranchInst* latch = CreateCondBr(CreateICmpNE(next, count), head, after);
    SetInsertPoint(after);
    return latch;
  }

  llvm::BranchInst* loop(unsigned dimension, Body body) {
    return repeat(count_[dimension], [&](llvm::Value* index) {
      context().store(
          CreateTrunc(index, getInt32Ty(), "", unit_.info.uses_blocks(), unit_.info.uses_blocks()),
          offsetof(ThreadContext, thread_id), dimension);
      llvm::Value* global = CreateAdd(first_[dimension], index, "", true, true);
      context().store(global, offsetof(ThreadContext, global_id), dimension);
      context().store(CreateTrunc(global, getInt32Ty()), offsetof(ThreadContext, narrow_global_id),
                      dimension);
      body(index);
    });
  }

  /// Gives `body` the thread's position in the block.
  void for_each_thread(Body body) {
    loop(2, [&](llvm::Value* z) {
      loop(1, [&](llvm::Value* y) {
        llvm::Value* row = CreateMul(CreateAdd(CreateMul(z, count_[1]), y), count_[0]);
        llvm::BranchInst* latch = loop(0, [&](llvm::Value* x) {
          llvm::Value* lane = CreateAdd(row, x);
          context().store(CreateAnd(CreateTrunc(lane, getInt32Ty()), unit_.wave_size - 1),
                          offsetof(ThreadContext, lane_id));
          body(lane);
        });
        llvm::Metadata* parallel = llvm::MDNode::get(
            getContext(), {llvm::MDString::get(getContext(), "llvm.loop.parallel_accesses"), accesses_});
        llvm::MDNode* identity = llvm::MDNode::getDistinct(getContext(), {nullptr, parallel});
        identity->replaceOperandWith(0, identity);
        latch->setMetadata(llvm::LLVMContext::MD_loop, identity);
      });
    });
  }

  Unit& unit_;
  StructAccess work_;
  llvm::MDNode* accesses_ = llvm::MDNode::getDistinct(getContext(), {});
  std::array<llvm::Value*, 3> first_{};
  std::array<llvm::Value*, 3> count_{};
};

} // namespace

llvm::Function& add_host_kernel(Unit& unit) {
  const Phases phases = split_into_phases(unit, Frames::in_arrays);
  llvm::Function& kernel = declare_kernel(unit.module, {0, 0});
  // These let the loads of arguments leave the loops.
  for (const unsigned parameter : {0, 1}) {
    kernel.addParamAttr(parameter, llvm::Attribute::NoAlias);
    kernel.addParamAttr(parameter, llvm::Attribute::ReadOnly);
  }
  kernel.addDereferenceableParamAttr(0, abi::parameter_bytes(unit.info.arguments.size));

  HostKernelBuilder builder(unit, kernel);
  if (phases.count == 1)
    builder.run_each_thread();
  else
    builder.run_phases(phases);
  builder.finish();
  return kernel;
}

} // namespace kiln::compiler

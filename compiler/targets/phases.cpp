// Barriers and wave operations for the CPU and OpenCL. The code between two becomes a phase, which the kernel
// runs for every thread of the block in a loop before it starts the next. What a thread carries from phase to
// phase is recomputed where it comes only from ids and arguments, and is otherwise kept in an array with an
// element for each thread. Both leave the loops fit to vectorise.
#include "targets/phases.hpp"
#include "targets/wave_order.hpp"

#include "passes/ir_utilities.hpp"
#include "passes/primitives.hpp"

#include <kiln/error.hpp>

#include <fmt/core.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace kiln::compiler {
namespace {

enum Parameter : std::uint8_t { arguments, context, phase, next_phase, frames, lanes, lane };

class PhaseSplitter {
public:
  PhaseSplitter(llvm::Function& thread, unsigned wave_size, Frames kept)
      : thread_(thread), wave_size_(wave_size), kept_(kept), builder_(thread.getContext()) {}

  Phases split() {
    std::vector<llvm::CallInst*> calls = order_wave_operations(thread_);
    llvm::append_range(calls, calls_to(thread_, primitive::barrier));
    llvm::BasicBlock* start = &thread_.getEntryBlock();
    builder_.SetInsertPoint(llvm::BasicBlock::Create(thread_.getContext(), "", &thread_, start));
    llvm::SwitchInst* resume = builder_.CreateSwitch(thread_.getArg(phase), start);
    builder_.SetInsertPoint(resume);

    Phases phases;
    for (llvm::CallInst* call : calls) {
      if (const llvm::StringRef name = call->getCalledOperand()->getName(); name != primitive::barrier) {
        exchange(*call, name == primitive::shuffle);
        phases.last_of_waves = phases.count;
        frame_bytes_ = std::uint64_t{3} * phase_bytes;
      }
      llvm::ConstantInt* number = builder_.getInt32(phases.count++);
      llvm::BasicBlock* before = call->getParent();
      resume->addCase(number, before->splitBasicBlock(call->getNextNode()));
      llvm::IRBuilder<>(call).CreateStore(number, thread_.getArg(next_phase));
      llvm::ReplaceInstWithInst(before->getTerminator(), llvm::ReturnInst::Create(thread_.getContext()));
      call->eraseFromParent();
    }
    move_locals_to_frames();
    carry_values();
    return phases;
  }

  [[nodiscard]] std::uint64_t frame_bytes() const { return frame_bytes_; }

private:
  /// Sends the operand of a shuffle or ballot before the call, and reads its result after it.
  void exchange(llvm::CallInst& call, bool is_shuffle) {
    llvm::IRBuilder<> builder(&call);
    const auto element = [&](PhaseArray array, llvm::Value* index) {
      return phase_element(builder, thread_.getArg(frames), thread_.getArg(lanes), array, index);
    };
    builder.CreateStore(builder.CreateZExt(call.getArgOperand(0), builder.getInt32Ty()),
                        element(PhaseArray::sent, thread_.getArg(lane)));

    builder.SetInsertPoint(call.getNextNode());
    llvm::Value* first = builder.CreateAnd(thread_.getArg(lane), -std::uint64_t{wave_size_});
    if (is_shuffle) {
      llvm::Value* source =
          builder.CreateAdd(first, builder.CreateZExt(call.getArgOperand(1), first->getType()));
      call.replaceAllUsesWith(builder.CreateLoad(call.getType(), element(PhaseArray::seen, source)));
    } else if (kept_ == Frames::on_stack) {
      llvm::Value* votes = builder.getInt64(0);
      for (const unsigned other : llvm::seq(call.use_empty() ? 0 : wave_size_)) {
        llvm::Value* vote =
            builder.CreateLoad(builder.getInt32Ty(),
                               element(PhaseArray::seen, builder.CreateAdd(first, builder.getInt64(other))));
        votes = builder.CreateOr(votes, builder.CreateShl(builder.CreateZExt(vote, call.getType()), other));
      }
      call.replaceAllUsesWith(votes);
    } else {
      llvm::Value* votes =
          builder.CreateAlignedLoad(llvm::FixedVectorType::get(builder.getInt32Ty(), wave_size_),
                                    element(PhaseArray::seen, first), llvm::Align(phase_bytes));
      call.replaceAllUsesWith(builder.CreateZExt(
          builder.CreateBitCast(builder.CreateIsNotNull(votes), builder.getIntNTy(wave_size_)),
          call.getType()));
    }
  }

  /// This thread's element of a new array. `lanes` is a multiple of the largest alignment allowed.
  llvm::Value* create_slot(std::uint64_t size, llvm::Align alignment) {
    if (kept_ == Frames::on_stack)
      return create_local(builder_, size, alignment.value());
    if (alignment > abi::cpu_frame_alignment)
      throw CompileError(fmt::format("a kernel with barriers cannot align a variable to more than {} bytes",
                                     abi::cpu_frame_alignment));
    size = llvm::alignTo(size, alignment);
    llvm::Value* array = builder_.CreateInBoundsPtrAdd(
        thread_.getArg(frames),
        builder_.CreateNUWMul(thread_.getArg(lanes), builder_.getInt64(frame_bytes_)));
    frame_bytes_ += size;
    return builder_.CreateInBoundsGEP(llvm::ArrayType::get(builder_.getInt8Ty(), size), array,
                                      thread_.getArg(lane));
  }

  void move_locals_to_frames() {
    for (llvm::LifetimeIntrinsic* marker : instructions_of<llvm::LifetimeIntrinsic>(thread_))
      marker->eraseFromParent();
    for (llvm::AllocaInst* local : instructions_of<llvm::AllocaInst>(thread_))
      replace_and_erase(
          *local,
          create_slot(local->getAllocationSize(thread_.getDataLayout()).value_or(llvm::TypeSize::getZero()),
                      local->getAlign()));
  }

  /// Whether `address` is in the arguments, the context or the launch's header, none of which changes.
  [[nodiscard]] bool is_fixed_memory(const llvm::Value* address) const {
    const llvm::Value* object = llvm::getUnderlyingObject(address);
    static_assert(offsetof(ThreadContext, header) == 0);
    if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(object))
      return load->getPointerOperand() == thread_.getArg(context);
    return object == thread_.getArg(arguments) || object == thread_.getArg(context);
  }

  bool is_recomputable(const llvm::Value* value, int& budget) const {
    const auto* instruction = llvm::dyn_cast<llvm::Instruction>(value);
    if (!instruction)
      return true;
    const auto* load = llvm::dyn_cast<llvm::LoadInst>(instruction);
    const bool is_pure = load ? load->isSimple() && is_fixed_memory(load->getPointerOperand())
                              : llvm::isa<llvm::BinaryOperator, llvm::CastInst, llvm::CmpInst,
                                          llvm::GetElementPtrInst, llvm::SelectInst>(instruction);
    --budget;
    return is_pure && budget >= 0 &&
           llvm::all_of(instruction->operand_values(),
                        [&](const llvm::Value* operand) { return is_recomputable(operand, budget); });
  }

  static llvm::Value* recompute(llvm::Value* value, llvm::Instruction& before) {
    const auto* instruction = llvm::dyn_cast<llvm::Instruction>(value);
    if (!instruction)
      return value;
    llvm::Instruction* copy = instruction->clone();
    copy->insertBefore(before.getIterator());
    for (llvm::Use& operand : copy->operands())
      operand = recompute(operand, *copy);
    return copy;
  }

  struct Carried {
    llvm::Instruction* value = nullptr;
    std::vector<llvm::Use*> uses;
    bool is_recomputed = false;
  };

  /// Each use that a phase can now reach without passing its definition.
  std::vector<Carried> find_carried() {
    const llvm::DominatorTree dominators(thread_);
    std::vector<Carried> all;
    for (llvm::Instruction& value : llvm::instructions(thread_)) {
      std::vector<llvm::Use*> uses;
      for (llvm::Use& use : value.uses())
        if (!dominators.dominates(&value, use))
          uses.push_back(&use);
      int budget = 32;
      if (!uses.empty())
        all.push_back(
            {.value = &value, .uses = std::move(uses), .is_recomputed = is_recomputable(&value, budget)});
    }

    return all;
  }

  void carry_values() {
    for (const Carried& carried : find_carried()) {
      llvm::Type* type = carried.value->getType();
      llvm::Value* slot = nullptr;
      if (!carried.is_recomputed) {
        slot = create_slot(thread_.getDataLayout().getTypeAllocSize(type),
                           thread_.getDataLayout().getABITypeAlign(type));
        llvm::Instruction* after = llvm::isa<llvm::PHINode>(carried.value)
                                       ? &*carried.value->getParent()->getFirstInsertionPt()
                                       : carried.value->getNextNode();
        llvm::IRBuilder<>(after).CreateStore(carried.value, slot);
      }
      // A phi must have one value for all its edges from one block.
      llvm::DenseMap<llvm::Instruction*, llvm::Value*> copies;
      for (llvm::Use* use : carried.uses) {
        const auto* phi = llvm::dyn_cast<llvm::PHINode>(use->getUser());
        llvm::Instruction* place = phi ? phi->getIncomingBlock(*use)->getTerminator()
                                       : llvm::cast<llvm::Instruction>(use->getUser());
        llvm::Value*& copy = copies[place];
        if (!copy)
          copy = slot ? llvm::IRBuilder<>(place).CreateLoad(type, slot) : recompute(carried.value, *place);
        use->set(copy);
      }
    }
  }

  llvm::Function& thread_;
  unsigned wave_size_;
  Frames kept_;
  /// Inserts in the new entry block, which every phase passes through.
  llvm::IRBuilder<> builder_;
  std::uint64_t frame_bytes_ = phase_bytes;
};

} // namespace

Phases split_into_phases(Unit& unit, Frames kept) {
  if (llvm::all_of(primitive::collectives,
                   [&](llvm::StringRef name) { return calls_to(unit.module, name).empty(); }))
    return {};
  llvm::IRBuilder<> types(unit.module.getContext());
  unit.thread = &append_parameters(*unit.thread, {types.getInt32Ty(), types.getPtrTy(), types.getPtrTy(),
                                                  types.getInt64Ty(), types.getInt64Ty()});
  PhaseSplitter splitter(*unit.thread, unit.wave_size, kept);
  const Phases phases = splitter.split();
  unit.info.frame_bytes = static_cast<std::uint32_t>(splitter.frame_bytes());
  return phases;
}

} // namespace kiln::compiler

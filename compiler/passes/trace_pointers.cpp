#include "passes/ir_utilities.hpp"
#include "passes/passes.hpp"
#include "passes/primitives.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

#include <set>

namespace kiln::compiler {
namespace {

class Tracer {
public:
  explicit Tracer(const Unit& unit) : block_(unit.thread->getArg(0)) {}

  /// Returns whether all that `address` may come from is known.
  bool follow(const llvm::Value* address) {
    llvm::SmallVector<const llvm::Value*> objects;
    llvm::getUnderlyingObjects(address, objects, nullptr, 0);
    return llvm::count_if(objects, [this](const llvm::Value* object) { return !note(object); }) == 0;
  }

  [[nodiscard]] const std::set<std::uint32_t>& offsets() const { return offsets_; }

private:
  bool note(const llvm::Value* object) {
    if (const auto* call = llvm::dyn_cast<llvm::CallInst>(object)) {
      const llvm::StringRef callee = call->getCalledOperand()->getName();
      return callee == primitive::scoped ? follow(call->getArgOperand(0)) : is_primitive(callee);
    }
    const auto* load = llvm::dyn_cast<llvm::LoadInst>(object);
    if (!load)
      return llvm::isa<llvm::AllocaInst, llvm::Constant>(object);
    std::int64_t offset = 0;
    if (llvm::GetPointerBaseWithConstantOffset(load->getPointerOperand(), offset, load->getDataLayout()) !=
        block_)
      return false;
    offsets_.insert(offset);
    return true;
  }

  const llvm::Value* block_;
  std::set<std::uint32_t> offsets_;
};

} // namespace

void trace_pointers(Unit& unit) {
  Tracer tracer(unit);
  bool is_all_known = true;
  for (const llvm::Instruction* instruction : instructions_of<llvm::Instruction>(*unit.thread)) {
    if (const auto* call = llvm::dyn_cast<llvm::CallInst>(instruction)) {
      if (is_primitive(call->getCalledOperand()->getName()) || llvm::isAssumeLikeIntrinsic(call))
        continue;
      if (llvm::isa<llvm::MemIntrinsic>(call))
        for (const llvm::Value* operand : call->args())
          is_all_known &= !operand->getType()->isPointerTy() || tracer.follow(operand);
      else
        is_all_known &= !call->mayWriteToMemory();
    } else if (const llvm::Value* address = llvm::getLoadStorePointerOperand(instruction)) {
      is_all_known &= tracer.follow(address) || llvm::isa<llvm::LoadInst>(instruction);
    } else if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction)) {
      is_all_known &= tracer.follow(instruction->getOperand(0));
    }
  }
  unit.info.followed_pointers.assign(tracer.offsets().begin(), tracer.offsets().end());
  unit.info.has_untraced_writes = !is_all_known;
}

} // namespace kiln::compiler

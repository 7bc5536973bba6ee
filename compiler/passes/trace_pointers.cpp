#include "passes/ir_utilities.hpp"
#include "passes/passes.hpp"
#include "passes/primitives.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

#include <set>

namespace kiln::compiler {
namespace {

/// Whether the instruction could make a thread wait for, or pass data to, anything outside its block.
bool communicates(const llvm::Instruction* instruction) {
  if (const auto* call = llvm::dyn_cast<llvm::CallInst>(instruction))
    return call->isVolatile() || call->getCalledOperand()->getName() == primitive::fence ||
           (call->hasFnAttr(native_attribute) && call->mayWriteToMemory());
  // A count that nobody looks at during the launch is only a write.
  if (const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(instruction))
    return !update->use_empty() || llvm::isStrongerThanMonotonic(update->getOrdering());
  return instruction->isVolatile() || instruction->isAtomic();
}

class Tracer {
public:
  explicit Tracer(const Unit& unit) : block_(unit.thread->getArg(0)) {}

  void trace(const llvm::Instruction& instruction) {
    if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
      if (const auto* memory = llvm::dyn_cast<llvm::MemIntrinsic>(call)) {
        follow(memory->getRawDest(), true);
        if (const auto* transfer = llvm::dyn_cast<llvm::MemTransferInst>(call))
          follow(transfer->getRawSource(), false);
      } else if (!is_primitive(call->getCalledOperand()->getName()) && !llvm::isAssumeLikeIntrinsic(call)) {
        has_untraced_writes |= call->mayWriteToMemory();
      }
    } else if (const llvm::Value* address = llvm::getLoadStorePointerOperand(&instruction)) {
      follow(address, llvm::isa<llvm::StoreInst>(instruction));
    } else if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction)) {
      follow(instruction.getOperand(0), true);
    }
  }

  std::set<std::uint32_t> followed;
  std::set<std::uint32_t> written;
  bool has_untraced_writes = false;
  bool writes_resources = false;

private:
  void follow(const llvm::Value* address, bool writes) {
    llvm::SmallVector<const llvm::Value*> objects;
    llvm::getUnderlyingObjects(address, objects, nullptr, 0);
    for (const llvm::Value* object : objects)
      if (!note(object, writes))
        has_untraced_writes |= writes;
  }

  /// Returns whether it is known where `object` is.
  bool note(const llvm::Value* object, bool writes) {
    if (const auto* call = llvm::dyn_cast<llvm::CallInst>(object)) {
      const llvm::StringRef callee = call->getCalledOperand()->getName();
      if (callee == primitive::scoped)
        follow(call->getArgOperand(0), writes);
      writes_resources |= writes && callee == primitive::resource;
      return is_primitive(callee);
    }
    const auto* load = llvm::dyn_cast<llvm::LoadInst>(object);
    if (!load)
      return llvm::isa<llvm::AllocaInst, llvm::Constant>(object);
    std::int64_t offset = 0;
    if (llvm::GetPointerBaseWithConstantOffset(load->getPointerOperand(), offset, load->getDataLayout()) !=
        block_)
      return false;
    followed.insert(offset);
    if (writes)
      written.insert(offset);
    return true;
  }

  const llvm::Value* block_;
};

} // namespace

void trace_pointers(Unit& unit) {
  Tracer tracer(unit);
  for (const llvm::Instruction& instruction : llvm::instructions(*unit.thread))
    tracer.trace(instruction);
  KernelInfo& info = unit.info;
  info.followed_pointers.assign(tracer.followed.begin(), tracer.followed.end());
  if (!tracer.has_untraced_writes)
    std::ranges::set_difference(tracer.followed, tracer.written, std::back_inserter(info.read_only_pointers));
  info.has_untraced_writes = tracer.has_untraced_writes;
  info.may_wait = info.services.printf || info.services.hostcall ||
                  llvm::any_of(instructions_of<llvm::Instruction>(unit.module), communicates);
  unit.is_plain = !info.may_wait && !info.has_untraced_writes && !tracer.writes_resources;
}

} // namespace kiln::compiler

// On most AMD chips, float atomics and all integer ones but add and exchange do nothing to host or managed
// memory. So LLVM makes loops of them, unless metadata on the instruction promises ordinary device memory.
// The function attribute that once did this is ignored.
#include "targets/gcn_atomics.hpp"

#include "passes/argument_loads.hpp"
#include "passes/ir_utilities.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/CodeGen/TargetLowering.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/Support/AMDGPUAddrSpace.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

namespace kiln::compiler {
namespace {

void promise_device_memory(llvm::AtomicRMWInst& atomic, bool is_promised) {
  llvm::MDNode* mark = is_promised ? llvm::MDNode::get(atomic.getContext(), {}) : nullptr;
  atomic.setMetadata("amdgpu.no.fine.grained.memory", mark);
  if (atomic.isFloatingPointOperation())
    atomic.setMetadata("amdgpu.ignore.denormal.mode", mark);
}

bool gains_from_promise(llvm::AtomicRMWInst& atomic, const llvm::TargetMachine& machine) {
  const llvm::TargetLowering& lowering =
      *machine.getSubtargetImpl(*atomic.getFunction())->getTargetLowering();
  const auto without = lowering.shouldExpandAtomicRMWInIR(&atomic);
  promise_device_memory(atomic, true);
  const auto with = lowering.shouldExpandAtomicRMWInIR(&atomic);
  promise_device_memory(atomic, false);
  return with != without;
}

/// The pointers that `atomic`'s address may come from, without those of globals. Empty if one is not known.
std::optional<std::vector<std::uint32_t>> origins(const llvm::AtomicRMWInst& atomic, const KernelInfo& info) {
  std::vector<std::uint32_t> offsets = origins_of(atomic.getPointerOperand(), info);
  if (offsets.empty() ||
      std::ranges::max(offsets) >= info.resources_offset + (info.globals.size() * sizeof(void*)))
    return std::nullopt;
  std::erase_if(offsets, [&](std::uint32_t offset) { return offset >= info.resources_offset; });
  return offsets;
}

void expand_to_loop(llvm::AtomicRMWInst& atomic) {
  llvm::BasicBlock* before = atomic.getParent();
  llvm::BasicBlock* loop = before->splitBasicBlock(&atomic);
  llvm::BasicBlock* after = loop->splitBasicBlock(&atomic);
  llvm::IRBuilder<> builder(before->getTerminator());
  llvm::Type* bits = builder.getIntNTy(atomic.getType()->getPrimitiveSizeInBits());
  llvm::LoadInst* first = builder.CreateAlignedLoad(bits, atomic.getPointerOperand(), atomic.getAlign());
  first->setAtomic(llvm::AtomicOrdering::Monotonic, atomic.getSyncScopeID());

  loop->getTerminator()->eraseFromParent();
  builder.SetInsertPoint(loop);
  llvm::PHINode* seen = builder.CreatePHI(bits, 2);
  llvm::Value* old = builder.CreateBitCast(seen, atomic.getType());
  llvm::Value* swap = builder.CreateAtomicCmpXchg(
      atomic.getPointerOperand(), seen,
      builder.CreateBitCast(
          llvm::buildAtomicRMWValue(atomic.getOperation(), builder, old, atomic.getValOperand()), bits),
      atomic.getAlign(), atomic.getOrdering(), llvm::AtomicOrdering::Monotonic, atomic.getSyncScopeID());
  seen->addIncoming(first, before);
  seen->addIncoming(builder.CreateExtractValue(swap, 0), loop);
  builder.CreateCondBr(builder.CreateExtractValue(swap, 1), after, loop);
  replace_and_erase(atomic, old);
}

} // namespace

void choose_gcn_atomics(Unit& unit, const llvm::TargetMachine& machine) {
  std::vector<std::uint32_t>& wanted = unit.info.atomic_pointers;
  for (llvm::AtomicRMWInst* atomic : instructions_of<llvm::AtomicRMWInst>(unit.module)) {
    if (atomic->getPointerAddressSpace() == llvm::AMDGPUAS::LOCAL_ADDRESS)
      continue;
    if (const std::optional<bool> is_unsafe = unit.options.unsafe_fp_atomics;
        is_unsafe && atomic->isFloatingPointOperation()) {
      if (*is_unsafe)
        promise_device_memory(*atomic, true);
      else
        expand_to_loop(*atomic);
    } else if (const auto offsets = origins(*atomic, unit.info);
               offsets && gains_from_promise(*atomic, machine)) {
      llvm::append_range(wanted, *offsets);
      promise_device_memory(*atomic, llvm::all_of(*offsets, [&](std::uint32_t offset) {
        return llvm::is_contained(unit.facts.device_memory, offset);
      }));
    }
  }
  llvm::sort(wanted);
  wanted.erase(llvm::unique(wanted), wanted.end());
}

} // namespace kiln::compiler

// On most AMD chips, float atomics and all integer ones but add and exchange do nothing to host or managed
// memory. So LLVM makes loops of them, unless metadata on the instruction promises ordinary device memory.
// The function attribute that once did this is ignored.
#include "targets/gcn_atomics.hpp"

#include "passes/ir_utilities.hpp"

#include <job/abi.hpp>

#include <llvm/Analysis/ValueTracking.h>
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

/// Where in the kernel's parameter `value` was loaded from, or in the block that the parameter points to.
std::optional<std::uint32_t> argument_offset(const llvm::Value* value, bool is_spilled) {
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(value);
  if (!load || !load->getFunction()->hasKernelCallingConv())
    return std::nullopt;
  std::int64_t offset = 0;
  const llvm::Value* base =
      llvm::GetPointerBaseWithConstantOffset(load->getPointerOperand(), offset, load->getDataLayout());
  if (is_spilled)
    return argument_offset(base, false) == 0U ? std::optional<std::uint32_t>(offset) : std::nullopt;
  offset -= sizeof(abi::LaunchHeader);
  return base == load->getFunction()->getArg(0) && offset >= 0 ? std::optional<std::uint32_t>(offset)
                                                               : std::nullopt;
}

/// The pointers that `atomic`'s address may come from, without those of globals. Empty if one is not known.
std::optional<std::vector<std::uint32_t>> origins(const llvm::AtomicRMWInst& atomic, const KernelInfo& info) {
  llvm::SmallVector<const llvm::Value*> objects;
  llvm::getUnderlyingObjects(atomic.getPointerOperand(), objects, nullptr, 0);
  std::vector<std::uint32_t> offsets;
  for (const llvm::Value* object : objects) {
    const std::optional<std::uint32_t> offset = argument_offset(object, abi::is_spilled(info.arguments.size));
    if (!offset || *offset >= info.resources_offset + (info.globals.size() * sizeof(void*)))
      return std::nullopt;
    if (*offset < info.resources_offset)
      offsets.push_back(*offset);
  }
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

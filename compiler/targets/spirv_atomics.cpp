// LLVM emits an atomic load or store as a plain one, and OpenCL's core has atomics only for integers.
#include "targets/spirv.hpp"

#include "passes/ir_utilities.hpp"

#include <llvm/Transforms/Utils/LowerAtomic.h>

namespace kiln::compiler::spirv {
namespace {

using Update = llvm::AtomicRMWInst;

void create_fence(llvm::IRBuilder<>& builder, llvm::AtomicOrdering order, llvm::SyncScope::ID scope) {
  const llvm::StringRef name = builder.getContext().getSyncScopeName(scope).value_or("");
  const unsigned scope_number =
      name == "workgroup" ? workgroup_scope : static_cast<unsigned>(name == "device");
  const unsigned semantics = order == llvm::AtomicOrdering::SequentiallyConsistent ? 0x10 : 0x8;
  call_named(builder, "_Z21__spirv_MemoryBarrierii", builder.getVoidTy(),
             {builder.getInt32(scope_number), builder.getInt32(semantics | shared_and_global_memory)});
}

bool is_native(Update::BinOp operation) {
  return llvm::is_contained({Update::Xchg, Update::Add, Update::Sub, Update::And, Update::Or, Update::Xor,
                             Update::Max, Update::Min, Update::UMax, Update::UMin},
                            operation);
}

/// Does the same with relaxed operations on integers, between fences.
class AtomicLowering : llvm::IRBuilder<> {
public:
  explicit AtomicLowering(llvm::Instruction& atomic)
      : IRBuilder(&atomic), atomic_(atomic), type_(atomic.getAccessType()),
        word_(getIntNTy(atomic.getDataLayout().getTypeSizeInBits(type_))),
        address_(atomic.getOperand(llvm::isa<llvm::StoreInst>(atomic) ? 1 : 0)),
        scope_(llvm::getAtomicSyncScopeID(&atomic).value_or(llvm::SyncScope::System)) {}

  void run() {
    if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&atomic_))
      between_fences(load->getOrdering(), [&] { return from_word(read()); });
    else if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&atomic_))
      between_fences(store->getOrdering(), [&] { return update(Update::Xchg, store->getValueOperand()); });
    else if (auto* change = llvm::dyn_cast<Update>(&atomic_))
      between_fences(change->getOrdering(),
                     [&] { return update(change->getOperation(), change->getValOperand()); });
    else
      between_fences(llvm::cast<llvm::AtomicCmpXchgInst>(atomic_).getMergedOrdering(),
                     [&] { return compare_and_swap(); });
  }

private:
  void between_fences(llvm::AtomicOrdering order, llvm::function_ref<llvm::Value*()> operation) {
    if (llvm::isReleaseOrStronger(order))
      create_fence(*this, order, scope_);
    llvm::Value* result = operation();
    if (llvm::isAcquireOrStronger(order))
      create_fence(*this, order, scope_);
    if (has_swapped_)
      replace_pair(atomic_, result, has_swapped_);
    else if (atomic_.use_empty())
      atomic_.eraseFromParent();
    else
      replace_and_erase(atomic_, result);
  }

  llvm::Value* to_word(llvm::Value* value) { return CreateBitOrPointerCast(value, word_); }
  llvm::Value* from_word(llvm::Value* word) { return CreateBitOrPointerCast(word, type_); }
  llvm::Value* read() { return relaxed(Update::Or, llvm::Constant::getNullValue(word_)); }

  llvm::Value* relaxed(Update::BinOp operation, llvm::Value* word) {
    return CreateAtomicRMW(operation, address_, word, {}, llvm::AtomicOrdering::Monotonic, scope_);
  }

  /// Returns what was there.
  llvm::Value* swap_if(llvm::Value* expected, llvm::Value* desired) {
    return CreateExtractValue(CreateAtomicCmpXchg(address_, expected, desired, {},
                                                  llvm::AtomicOrdering::Monotonic,
                                                  llvm::AtomicOrdering::Monotonic, scope_),
                              0);
  }

  /// Returns what was there, and notes whether that was as expected.
  llvm::Value* compare_and_swap() {
    llvm::Value* expected = to_word(atomic_.getOperand(1));
    llvm::Value* found = swap_if(expected, to_word(atomic_.getOperand(2)));
    has_swapped_ = CreateICmpEQ(found, expected);
    return from_word(found);
  }

  llvm::Value* update(Update::BinOp operation, llvm::Value* value) {
    if (is_native(operation))
      return from_word(relaxed(operation, to_word(value)));
    llvm::Value* first = read();
    llvm::BasicBlock* before = GetInsertBlock();
    llvm::BasicBlock* after = before->splitBasicBlock(&atomic_);
    SetInsertPoint(llvm::BasicBlock::Create(getContext(), "", before->getParent(), after));
    before->getTerminator()->setSuccessor(0, GetInsertBlock());
    llvm::PHINode* old = CreatePHI(word_, 2);
    llvm::Value* found =
        swap_if(old, to_word(llvm::buildAtomicRMWValue(operation, *this, from_word(old), value)));
    old->addIncoming(first, before);
    old->addIncoming(found, GetInsertBlock());
    CreateCondBr(CreateICmpEQ(found, old), after, GetInsertBlock());
    SetInsertPoint(&atomic_);
    return from_word(found);
  }

  llvm::Instruction& atomic_;
  llvm::Type* type_;
  llvm::Type* word_;
  llvm::Value* address_;
  llvm::SyncScope::ID scope_;
  llvm::Value* has_swapped_ = nullptr;
};

} // namespace

void lower_atomics(llvm::Function& kernel) {
  std::vector<llvm::Instruction*> atomics = instructions_of<llvm::Instruction>(kernel);
  std::erase_if(atomics, [](const llvm::Instruction* instruction) { return !instruction->isAtomic(); });
  for (llvm::Instruction* atomic : atomics)
    if (auto* fence = llvm::dyn_cast<llvm::FenceInst>(atomic)) {
      llvm::IRBuilder<> builder(fence);
      create_fence(builder, fence->getOrdering(), fence->getSyncScopeID());
      fence->eraseFromParent();
    } else {
      AtomicLowering(*atomic).run();
    }
}

} // namespace kiln::compiler::spirv

// Each thread starts with a copy of the arguments. Where it indexes one by a variable, LLVM would keep that
// copy in the thread's slow memory, even if it is never changed.
#include "passes/ir_utilities.hpp"
#include "passes/passes.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

namespace kiln::compiler {
namespace {

/// The instructions that use `local`'s memory. Empty if one but `filling` might change it.
std::vector<llvm::Instruction*> readers_of(llvm::AllocaInst& local, const llvm::MemCpyInst& filling) {
  std::vector<llvm::Instruction*> readers;
  llvm::SmallSetVector<llvm::Value*, 8> addresses;
  addresses.insert(&local);
  for (std::size_t next = 0; next < addresses.size(); ++next)
    for (llvm::Use& use : addresses[next]->uses()) {
      auto* user = llvm::cast<llvm::Instruction>(use.getUser());
      const auto* copy = llvm::dyn_cast<llvm::MemCpyInst>(user);
      if (llvm::isa<llvm::GetElementPtrInst, llvm::PHINode, llvm::SelectInst>(user))
        addresses.insert(user);
      else if (llvm::isa<llvm::LoadInst, llvm::LifetimeIntrinsic>(user) ||
               (copy && &use == &copy->getRawSourceUse()))
        readers.push_back(user);
      else if (user != &filling && !llvm::isa<llvm::ICmpInst>(user))
        return {};
    }
  return readers;
}

void read_in_place(llvm::MemCpyInst& filling, llvm::Argument& block) {
  const llvm::DataLayout& layout = filling.getDataLayout();
  auto* local = llvm::dyn_cast<llvm::AllocaInst>(filling.getRawDest());
  const auto* bytes = llvm::dyn_cast<llvm::ConstantInt>(filling.getLength());
  std::int64_t offset = 0;
  if (!local || !bytes ||
      llvm::GetPointerBaseWithConstantOffset(filling.getRawSource(), offset, layout) != &block ||
      local->getAllocationSize(layout) != llvm::TypeSize::getFixed(bytes->getZExtValue()))
    return;
  const std::vector<llvm::Instruction*> readers = readers_of(*local, filling);
  if (readers.empty())
    return;
  const llvm::Align alignment = llvm::commonAlignment(block.getPointerAlignment(layout), offset);
  for (llvm::Instruction* reader : readers)
    if (auto* load = llvm::dyn_cast<llvm::LoadInst>(reader))
      load->setAlignment(std::min(load->getAlign(), alignment));
    else if (auto* copy = llvm::dyn_cast<llvm::MemCpyInst>(reader))
      copy->setSourceAlignment(std::min(copy->getSourceAlign().valueOrOne(), alignment));
    else
      reader->eraseFromParent();
  filling.eraseFromParent();
  llvm::BasicBlock& entry = block.getParent()->getEntryBlock();
  llvm::IRBuilder<> builder(&entry, entry.getFirstNonPHIOrDbgOrAlloca());
  replace_and_erase(*local, builder.CreateInBoundsPtrAdd(&block, builder.getInt64(offset)));
}

} // namespace

void read_arguments_in_place(Unit& unit) {
  for (llvm::MemCpyInst* copy : instructions_of<llvm::MemCpyInst>(*unit.thread))
    read_in_place(*copy, *unit.thread->getArg(0));
}

} // namespace kiln::compiler

#include "passes/ir_utilities.hpp"
#include "passes/passes.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

#include <cstring>

namespace kiln::compiler {
namespace {

/// The bytes that the guarded block which ends in `release` gives to `variable`, if it does nothing else.
std::optional<std::string> initial_value(llvm::CallInst& release, const llvm::GlobalVariable& variable) {
  const llvm::DataLayout& layout = release.getDataLayout();
  llvm::BasicBlock& block = *release.getParent();
  const llvm::BasicBlock* test = block.getSinglePredecessor();
  const auto acquires = [&](const llvm::Instruction& instruction) {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    return call && call->getCalledOperand()->getName() == "__cxa_guard_acquire" &&
           call->getArgOperand(0) == release.getArgOperand(0);
  };
  std::optional<std::string> bytes = bytes_of(const_cast<llvm::Constant*>(variable.getInitializer()), layout);
  if (!bytes || !test || llvm::none_of(*test, acquires))
    return std::nullopt;

  bool is_const = false;
  for (llvm::Instruction& step : llvm::make_range(block.begin(), release.getIterator())) {
    if (const auto* marker = llvm::dyn_cast<llvm::IntrinsicInst>(&step);
        marker && marker->isAssumeLikeIntrinsic()) {
      is_const |= marker->getIntrinsicID() == llvm::Intrinsic::invariant_start &&
                  marker->getArgOperand(1) == &variable;
      continue;
    }
    auto* store = llvm::dyn_cast<llvm::StoreInst>(&step);
    auto* value = store ? llvm::dyn_cast<llvm::Constant>(store->getValueOperand()) : nullptr;
    const std::optional<std::string> part = value ? bytes_of(value, layout) : std::nullopt;
    std::int64_t offset = 0;
    if (!part ||
        llvm::GetPointerBaseWithConstantOffset(store->getPointerOperand(), offset, layout) != &variable ||
        offset < 0 || offset + part->size() > bytes->size())
      return std::nullopt;
    bytes->replace(offset, part->size(), *part);
  }
  return is_const ? bytes : std::nullopt;
}

} // namespace

bool fold_statics(Unit& unit) {
  // Inlining copies an initialiser, and all its copies must agree.
  llvm::MapVector<llvm::GlobalVariable*, std::vector<llvm::CallInst*>> releases;
  for (llvm::CallInst* release : calls_to(unit.module, "__cxa_guard_release"))
    if (auto* guard = llvm::dyn_cast<llvm::GlobalVariable>(release->getArgOperand(0));
        guard && !guard->isConstant())
      releases[guard].push_back(release);

  bool has_folded = false;
  for (const auto& [guard, calls] : releases) {
    llvm::GlobalVariable* variable =
        unit.module.getNamedGlobal(("_Z" + guard->getName().drop_front(std::strlen("_ZGV"))).str());
    const std::optional<std::string> bytes =
        variable && !variable->isDeclaration() ? initial_value(*calls.front(), *variable) : std::nullopt;
    if (!bytes || llvm::any_of(calls, [&](llvm::CallInst* release) {
          return initial_value(*release, *variable) != bytes;
        }))
      continue;
    variable->setAlignment(unit.module.getDataLayout().getPreferredAlign(variable));
    variable->replaceInitializer(llvm::ConstantDataArray::getString(unit.module.getContext(), *bytes, false));
    variable->setConstant(true);
    guard->setInitializer(llvm::ConstantInt::get(guard->getValueType(), 1));
    guard->setConstant(true);
    for (llvm::User* user : guard->users())
      if (auto* load = llvm::dyn_cast<llvm::LoadInst>(user))
        load->setAtomic(llvm::AtomicOrdering::NotAtomic);
    has_folded = true;
  }
  return has_folded;
}

} // namespace kiln::compiler

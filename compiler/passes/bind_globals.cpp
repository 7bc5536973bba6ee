#include "frontend/extract.hpp"
#include "passes/ir_utilities.hpp"
#include "passes/passes.hpp"
#include "passes/primitives.hpp"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/ReplaceConstant.h>

namespace kiln::compiler {

void bind_globals(Unit& unit, llvm::Module& file, std::uint32_t origin, bool is_from_source) {
  std::uint32_t index = 0;
  for (llvm::GlobalVariable& global : file.globals()) {
    if (!global.hasAttribute(global_attribute))
      continue;
    DeviceGlobal described{.origin = origin,
                           .index = index++,
                           .name = llvm::demangle(global.getAttribute(global_attribute).getValueAsString()),
                           .size = file.getDataLayout().getTypeAllocSize(global.getValueType()),
                           .initial = {}};
    // One that has no value for a device stays a host variable, which validation reports.
    if (global.isDeclaration() && is_from_source)
      continue;
    if (!global.isDeclaration() && !global.getInitializer()->isNullValue()) {
      std::optional<std::string> initial = bytes_of(global.getInitializer(), file.getDataLayout());
      if (!initial)
        continue;
      described.initial = std::move(*initial);
    }

    llvm::convertUsersOfConstantsToInstructions(&global);
    llvm::DenseMap<llvm::Function*, llvm::Value*> addresses;
    for (llvm::Use& use : llvm::make_early_inc_range(global.uses()))
      if (auto* user = llvm::dyn_cast<llvm::Instruction>(use.getUser())) {
        llvm::Value*& address = addresses[user->getFunction()];
        llvm::BasicBlock& entry = user->getFunction()->getEntryBlock();
        if (llvm::IRBuilder<> builder(&entry, entry.getFirstNonPHIOrDbgOrAlloca()); !address)
          address = call_named(builder, primitive::global, builder.getPtrTy(),
                               builder.getInt64(unit.info.globals.size()));
        use.set(address);
      }
    unit.info.globals.push_back(std::move(described));
  }
}

} // namespace kiln::compiler

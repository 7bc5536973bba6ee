#include "frontend/extract.hpp"
#include "passes/ir_utilities.hpp"
#include "passes/passes.hpp"

#include <job/abi.hpp>

namespace kiln::compiler {

void wrap_entry(Unit& unit) {
  llvm::IRBuilder<> builder(unit.module.getContext());
  unit.thread =
      llvm::Function::Create(llvm::FunctionType::get(builder.getVoidTy(), builder.getPtrTy(), false),
                             llvm::GlobalValue::ExternalLinkage, "kiln.thread", unit.module);
  unit.thread->setDoesNotThrow();
  builder.SetInsertPoint(llvm::BasicBlock::Create(builder.getContext(), "", unit.thread));

  // These let LLVM read the block in place wherever a copy is never written to.
  const ArgumentMap& map = unit.info.arguments;
  llvm::Argument* block = unit.thread->getArg(0);
  llvm::AttrBuilder attributes(builder.getContext());
  attributes.addAttribute(llvm::Attribute::NoAlias).addAttribute(llvm::Attribute::ReadOnly);
  attributes.addAlignmentAttr(abi::argument_alignment).addDereferenceableAttr(map.size);
  block->addAttrs(attributes);

  // Each thread has its own copy, with the type's full alignment, which a mutable functor may change.
  const auto copy = [&](const Layout& layout, std::uint32_t offset) {
    llvm::AllocaInst* local = create_local(builder, std::max(layout.size, 1U), layout.alignment);
    builder.CreateMemCpy(local, local->getAlign(), StructAccess(builder, block).address(offset),
                         llvm::commonAlignment(llvm::Align(abi::argument_alignment), offset), layout.size);
    return local;
  };
  std::vector<llvm::Value*> arguments{copy(map.functor, 0)};
  for (const Parameter& parameter : map.parameters)
    arguments.push_back(copy(parameter.type.value, parameter.offset));

  llvm::Function* entry = unit.module.getFunction(entry_symbol);
  entry->setLinkage(llvm::GlobalValue::InternalLinkage);
  unit.thread->setConvergent();
  llvm::CallInst* call = builder.CreateCall(entry, arguments);
  builder.CreateRetVoid();
  // The thread takes the entry's place in the line tables, so the inlined code keeps its own lines.
  inline_call(*call);
  llvm::DISubprogram* description = entry->getSubprogram();
  entry->eraseFromParent();
  unit.thread->setSubprogram(description);
}

} // namespace kiln::compiler

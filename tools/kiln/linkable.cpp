#include "linkable.hpp"

#include <passes/ir_utilities.hpp>
#include <targets/machine.hpp>

#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

namespace kiln::tool {

std::string linkable_object(const std::string& bundle) {
  llvm::TargetMachine& machine = compiler::target_machine(llvm::sys::getProcessTriple(), "x86-64", "");
  machine.Options.UseInitArray = true;
  llvm::LLVMContext context;
  llvm::Module module("bundle", context);
  module.setTargetTriple(machine.getTargetTriple());
  module.setDataLayout(machine.createDataLayout());

  llvm::IRBuilder<> builder(context);
  llvm::Value* bytes = builder.CreateGlobalString(bundle, "kiln.bundle", 0, &module);
  const auto calling = [&](llvm::StringRef callee, llvm::ArrayRef<llvm::Value*> arguments) {
    llvm::Function* function =
        llvm::Function::Create(llvm::FunctionType::get(builder.getVoidTy(), false),
                               llvm::GlobalValue::InternalLinkage, callee + ".call", module);
    builder.SetInsertPoint(llvm::BasicBlock::Create(context, "", function));
    compiler::call_named(builder, callee, builder.getVoidTy(), arguments);
    builder.CreateRetVoid();
    return function;
  };
  // Before the program's own globals, which may launch.
  constexpr int first_priority = 101;
  llvm::appendToGlobalCtors(module, calling("kiln_embed_bundle", {bytes, builder.getInt64(bundle.size())}),
                            first_priority);
  llvm::appendToGlobalDtors(module, calling("kiln_remove_bundle", bytes), first_priority);
  return compiler::generate_code(module, machine, llvm::CodeGenFileType::ObjectFile);
}

} // namespace kiln::tool

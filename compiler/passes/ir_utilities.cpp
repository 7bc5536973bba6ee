#include "passes/ir_utilities.hpp"

#include <kiln/error.hpp>

#include <llvm/Transforms/Utils/Cloning.h>

namespace kiln::compiler {

std::vector<llvm::CallInst*> calls_to(llvm::Function* function) {
  std::vector<llvm::CallInst*> calls;
  if (function)
    for (const llvm::Use& use : function->uses())
      if (auto* call = llvm::dyn_cast<llvm::CallInst>(use.getUser()); call && call->isCallee(&use))
        calls.push_back(call);
  return calls;
}

std::vector<llvm::CallInst*> calls_to(llvm::Module& module, llvm::StringRef name) {
  return calls_to(module.getFunction(name));
}

FunctionSet functions_reaching(llvm::Module& module, llvm::ArrayRef<llvm::StringLiteral> names) {
  FunctionSet reaching;
  const auto add_callers = [&](llvm::Function* callee) {
    for (llvm::CallInst* call : calls_to(callee))
      reaching.insert(call->getFunction());
  };
  for (const llvm::StringRef name : names)
    add_callers(module.getFunction(name));

  bool has_indirect_calls = false;
  for (std::size_t next = 0; next < reaching.size(); ++next) {
    add_callers(reaching[next]);
    if (!reaching[next]->hasAddressTaken() || std::exchange(has_indirect_calls, true))
      continue;
    for (llvm::Function& function : module)
      if (!function.isDeclaration() && function.hasAddressTaken())
        reaching.insert(&function);
    for (llvm::CallInst* call : instructions_of<llvm::CallInst>(module))
      if (call->isIndirectCall())
        reaching.insert(call->getFunction());
  }
  return reaching;
}

llvm::Function& append_parameters(llvm::Function& function, llvm::ArrayRef<llvm::Type*> types) {
  llvm::SmallVector<llvm::Type*> parameters(function.getFunctionType()->params());
  llvm::append_range(parameters, types);
  llvm::Function* extended =
      llvm::Function::Create(llvm::FunctionType::get(function.getReturnType(), parameters, false),
                             function.getLinkage(), "", function.getParent());
  extended->copyAttributesFrom(&function);
  extended->copyMetadata(&function, 0);
  extended->takeName(&function);
  extended->splice(extended->begin(), &function);
  for (llvm::Argument& argument : function.args())
    argument.replaceAllUsesWith(extended->getArg(argument.getArgNo()));
  function.replaceAllUsesWith(extended);
  function.eraseFromParent();
  return *extended;
}

void replace_and_erase(llvm::Instruction& instruction, llvm::Value* replacement) {
  instruction.replaceAllUsesWith(replacement);
  instruction.eraseFromParent();
}

void inline_call(llvm::CallBase& call) {
  llvm::InlineFunctionInfo info;
  if (const llvm::InlineResult result = llvm::InlineFunction(call, info); !result.isSuccess())
    throw CompileError(std::string("cannot inline a call: ") + result.getFailureReason());
}

llvm::AllocaInst* create_local(llvm::IRBuilder<>& builder, std::uint64_t size, std::uint64_t alignment) {
  llvm::BasicBlock& entry = builder.GetInsertBlock()->getParent()->getEntryBlock();
  auto* local = new llvm::AllocaInst(llvm::ArrayType::get(builder.getInt8Ty(), size), 0, nullptr,
                                     llvm::Align(alignment));
  local->insertInto(&entry, entry.begin());
  return local;
}

llvm::Value* StructAccess::address(std::size_t offset) const {
  return offset == 0 ? base_ : builder_.CreateInBoundsPtrAdd(base_, builder_.getInt64(offset));
}

std::size_t StructAccess::size_of(llvm::Type* type) const {
  return builder_.GetInsertBlock()->getDataLayout().getTypeAllocSize(type);
}

llvm::LoadInst* StructAccess::load(llvm::Type* type, std::size_t offset, unsigned index) const {
  return builder_.CreateLoad(type, address(offset + (index * size_of(type))));
}

void StructAccess::store(llvm::Value* value, std::size_t offset, unsigned index) const {
  builder_.CreateStore(value, address(offset + (index * size_of(value->getType()))));
}

} // namespace kiln::compiler

#include "passes/failure_calls.hpp"
#include "passes/ir_utilities.hpp"
#include "passes/passes.hpp"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace kiln::compiler {
namespace {

/// Those that can call themselves. A function that is called through a pointer can if it calls through one.
FunctionSet recursive_functions(llvm::Module& module) {
  llvm::CallGraph graph(module);
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(module))
    if (call->isIndirectCall())
      for (llvm::Function& callee : module)
        if (callee.getFunctionType() == call->getFunctionType() && callee.hasAddressTaken())
          graph[call->getFunction()]->addCalledFunction(nullptr, graph[&callee]);
  FunctionSet recursive;
  for (auto component = llvm::scc_begin(&graph); !component.isAtEnd(); ++component)
    if (component.hasCycle())
      for (const llvm::CallGraphNode* node : *component)
        recursive.insert(node->getFunction());
  return recursive;
}

void guard(llvm::Function& function, std::uint64_t limit) {
  llvm::BasicBlock& entry = function.getEntryBlock();
  for (llvm::AllocaInst* local : instructions_of<llvm::AllocaInst>(function))
    local->moveBefore(entry, entry.begin());
  llvm::IRBuilder<> builder(&entry, entry.getFirstNonPHIOrDbgOrAlloca());
  if (llvm::DISubprogram* scope = function.getSubprogram())
    builder.SetCurrentDebugLocation(llvm::DILocation::get(function.getContext(), scope->getLine(), 0, scope));
  llvm::Value* depth =
      call_named(builder, primitive::stack_depth, builder.getInt64Ty(), create_local(builder, 1, 1));
  llvm::Instruction* end = llvm::SplitBlockAndInsertIfThen(
      builder.CreateICmpUGT(depth, builder.getInt64(limit)), builder.GetInsertPoint(), true);
  end->setDebugLoc(builder.getCurrentDebugLocation());
  FailureCall{.message = "recursion overflowed the stack; raise .stack_bytes"}.replace(*end);
}

} // namespace

void guard_recursion(Unit& unit) {
  const auto is_defined = [](const llvm::Function& function) { return !function.isDeclaration(); };
  if (llvm::count_if(unit.module, is_defined) == 1)
    return;
  const FunctionSet recursive = recursive_functions(unit.module);
  if (recursive.empty() && llvm::none_of(instructions_of<llvm::CallInst>(unit.module),
                                         std::mem_fn(&llvm::CallInst::isIndirectCall)))
    return;

  // A depth may include the kernel's own variables, and any function's may come on top of the last check.
  std::uint64_t variables = 0;
  for (const llvm::AllocaInst* local : instructions_of<llvm::AllocaInst>(unit.module))
    variables += local->getAllocationSize(unit.module.getDataLayout()).value_or(llvm::TypeSize::getZero());
  for (llvm::Function* function : recursive)
    guard(*function, unit.options.stack_bytes + variables);
  constexpr std::uint64_t for_registers = 2 << 10;
  unit.info.stack_bytes =
      (recursive.empty() ? 0 : unit.options.stack_bytes + variables) + variables + for_registers;
}

} // namespace kiln::compiler

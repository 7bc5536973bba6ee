#include "passes/call_chain.hpp"
#include "passes/failure_calls.hpp"
#include "passes/ir_utilities.hpp"
#include "passes/passes.hpp"
#include "passes/run_passes.hpp"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IntrinsicInst.h>

namespace kiln::compiler {
namespace {

/// Whether code can go from `start` back to where it would be had nothing been thrown.
bool can_resume(const llvm::BasicBlock& start) {
  return llvm::any_of(llvm::depth_first(&start), [](const llvm::BasicBlock* block) {
    return llvm::isa<llvm::ReturnInst>(block->getTerminator());
  });
}

/// A failure ends its thread, so a handler that carries on would make the kernel differ from the host.
/// The standard library's own only make do with less memory, and there the failure is reported.
void mark_resuming_handlers(llvm::Module& module) {
  std::vector<llvm::InvokeInst*> invokes = instructions_of<llvm::InvokeInst>(module);
  llvm::erase_if(invokes, [](const llvm::InvokeInst* invoke) {
    return invoke->getLandingPadInst()->getNumClauses() == 0 || !can_resume(*invoke->getUnwindDest()) ||
           (invoke->getDebugLoc() && is_standard_library(invoke->getDebugLoc()->getFilename()));
  });
  if (invokes.empty())
    return;
  std::vector<llvm::StringRef> throwers;
  for (const llvm::Function& function : module)
    if (const llvm::StringRef name = function.getName();
        function.isDeclaration() && !function.doesNotThrow() &&
        (!name.starts_with("kiln_") || llvm::is_contained(primitive::failures, name) ||
         name == "kiln_hostcall") &&
        name != "printf")
      throwers.push_back(name);
  const FunctionSet throwing = functions_reaching(module, throwers);
  for (llvm::InvokeInst* invoke : invokes)
    if (llvm::Function* callee = invoke->getCalledFunction();
        !callee || throwing.contains(callee) || llvm::is_contained(throwers, callee->getName())) {
      llvm::IRBuilder<> builder(invoke);
      call_named(builder, primitive::catch_resumes, builder.getVoidTy());
    }
}

/// Nothing unwinds in a kernel, so clean-ups and handlers are dead code.
void remove_unwinding(llvm::Function& function) {
  for (llvm::InvokeInst* invoke : instructions_of<llvm::InvokeInst>(function))
    llvm::changeToCall(invoke);
  if (function.hasPersonalityFn()) {
    llvm::removeUnreachableBlocks(function);
    function.setPersonalityFn(nullptr);
  }
  function.setDoesNotThrow();
  function.setUWTableKind(llvm::UWTableKind::None);
}

/// The instructions that always follow `first`, itself included.
std::vector<llvm::Instruction*> straight_from(llvm::Instruction& first) {
  std::vector<llvm::Instruction*> run{&first};
  for (;;) {
    llvm::Instruction* last = run.back();
    llvm::BasicBlock* next = last->getParent()->getUniqueSuccessor();
    if (last->isTerminator() && (!next || !next->getUniquePredecessor()))
      return run;
    run.push_back(last->isTerminator() ? &next->front() : last->getNextNode());
  }
}

void add_value(FailureCall& failure, llvm::Value* value, llvm::Instruction& before, char integer_kind) {
  llvm::IRBuilder<> builder(&before);
  const llvm::Type* type = value->getType();
  if (failure.values.size() == abi::failure_values)
    return;
  if (type->isIntegerTy()) {
    failure.values.push_back(builder.CreateIntCast(value, builder.getInt64Ty(), integer_kind == 'i'));
    failure.kinds += integer_kind;
  } else if (type->isFloatTy() || type->isDoubleTy()) {
    failure.values.push_back(
        builder.CreateBitCast(builder.CreateFPExt(value, builder.getDoubleTy()), builder.getInt64Ty()));
    failure.kinds += 'f';
  }
}

/// The exception is never made. The failure has its type, and the first string literal or pointer that
/// its making uses, or the number that is thrown.
void lower_throw(llvm::CallInst& thrower) {
  const llvm::StringRef type_info = thrower.getArgOperand(1)->getName();
  const std::string type = llvm::StringRef(llvm::demangle(type_info)).split("typeinfo for ").second.str();
  FailureCall failure{.message = type + " was thrown"};
  auto* memory = llvm::dyn_cast<llvm::CallInst>(thrower.getArgOperand(0));
  if (!memory) {
    failure.replace(thrower);
    return;
  }

  const std::vector<llvm::Instruction*> making = straight_from(*memory->getNextNode());
  const auto is_literal = [](const llvm::Value* value) {
    return llvm::isa<llvm::Constant>(value) && constant_string(value);
  };
  for (const llvm::Instruction* step : making)
    if (const auto literal = llvm::find_if(step->operand_values(), is_literal);
        literal != step->value_op_end() && !failure.detail)
      failure.detail = const_cast<llvm::Value*>(*literal);

  llvm::Instruction* end = *llvm::find_if(making, [&](llvm::Instruction* step) {
    return step == making.back() ||
           (llvm::isa<llvm::CallInst>(step) && !llvm::isa<llvm::IntrinsicInst>(step)) ||
           llvm::is_contained(step->operand_values(), memory);
  });
  if (auto* store = llvm::dyn_cast<llvm::StoreInst>(end); store && store->getNextNode() == &thrower)
    add_value(failure, store->getValueOperand(), *end, type.starts_with("unsigned") ? 'u' : 'i');
  if (auto* constructor = llvm::dyn_cast<llvm::CallInst>(end);
      constructor && constructor != &thrower && !failure.detail && constructor->arg_size() == 2 &&
      constructor->getArgOperand(1)->getType()->isPointerTy() && constructor->getArgOperand(1) != memory)
    failure.detail = constructor->getArgOperand(1);
  failure.replace(*end);
  replace_and_erase(*memory, llvm::PoisonValue::get(memory->getType()));
}

/// What a call of `symbol` means, if that is one of the host's ways of giving up.
std::optional<FailureCall> failure_of(llvm::StringRef symbol, llvm::CallInst& call) {
  static const llvm::StringMap<const char*> plain{
      {"abort", "abort was called"},
      {"exit", "exit was called"},
      {"_exit", "_exit was called"},
      {"_Exit", "_Exit was called"},
      {"llvm.trap", "a trap was reached"},
      {"llvm.debugtrap", "a breakpoint was reached"},
      {"llvm.ubsantrap", "a trap was reached"},
      {"_ZSt9terminatev", "std::terminate was called"},
      {"__cxa_rethrow", "std::terminate was called"},
      {"__cxa_bad_cast", "std::bad_cast was thrown"},
      {"__cxa_bad_typeid", "std::bad_typeid was thrown"},
      {"__cxa_throw_bad_array_new_length", "std::bad_array_new_length was thrown"}};
  if (const char* message = plain.lookup(symbol))
    return FailureCall{.message = message};
  if (symbol == "__assert_fail")
    return FailureCall{.message = "assertion failed", .detail = call.getArgOperand(0)};
  if (symbol == "_ZSt21__glibcxx_assert_failPKciS0_S0_")
    return FailureCall{.message = "assertion failed", .detail = call.getArgOperand(3)};
  if (!symbol.starts_with("_ZSt") || !symbol.contains("__throw_"))
    return std::nullopt;

  const std::string demangled = llvm::demangle(symbol);
  llvm::StringRef type = llvm::StringRef(demangled).split("__throw_").second.split('(').first;
  FailureCall failure{.message = {}, .kinds = type.consume_back("_fmt") ? "%" : ""};
  failure.message = "std::" + type.str() + " was thrown";
  for (llvm::Value* argument : call.args())
    if (argument->getType()->isPointerTy() && !failure.detail)
      failure.detail = argument;
    else
      add_value(failure, argument, call, 'u');
  return failure;
}

} // namespace

void lower_exceptions(Unit& unit) {
  llvm::Module& module = unit.module;
  mark_resuming_handlers(module);
  for (llvm::Function& function : module)
    remove_unwinding(function);

  // Vtables hold its address, so it needs a body.
  if (llvm::Function* pure = module.getFunction("__cxa_pure_virtual"); pure && pure->isDeclaration()) {
    pure->setName("kiln.pure_virtual");
    pure->setLinkage(llvm::GlobalValue::InternalLinkage);
    llvm::IRBuilder<> builder(llvm::BasicBlock::Create(module.getContext(), "", pure));
    FailureCall{.message = "a pure virtual function was called"}.replace(*builder.CreateUnreachable());
  }

  // Lowering one call can delete others.
  const std::vector<llvm::CallInst*> all = instructions_of<llvm::CallInst>(module);
  for (const llvm::WeakVH& handle : std::vector<llvm::WeakVH>(all.begin(), all.end())) {
    auto* call = llvm::cast_or_null<llvm::CallInst>(handle);
    const llvm::Function* callee = call ? call->getCalledFunction() : nullptr;
    if (!callee || !callee->isDeclaration())
      continue;
    if (callee->getName() == "__cxa_throw")
      lower_throw(*call);
    else if (const std::optional<FailureCall> failure = failure_of(callee->getName(), *call))
      failure->replace(*call);
  }
  run_passes(module, "function(unreachableblockelim),globaldce");
}

} // namespace kiln::compiler

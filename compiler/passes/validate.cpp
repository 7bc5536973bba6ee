// The same rules hold for every target, so a kernel that passes on the CPU also compiles for a GPU.
#include "passes/call_chain.hpp"
#include "passes/ir_utilities.hpp"
#include "passes/math.hpp"
#include "passes/passes.hpp"
#include "passes/primitives.hpp"

#include <kiln/error.hpp>

#include <fmt/format.h>
#include <llvm/IR/IntrinsicInst.h>

namespace kiln::compiler {
namespace {

std::string_view problem_with(const llvm::GlobalVariable& global) {
  if (global.isThreadLocal())
    return "is thread_local";
  if (global.isDeclaration())
    return "is defined in another file";
  if (!global.isConstant())
    return "is mutable, or is initialised at run time";
  return {};
}

bool refers_to(const llvm::Constant& value, const llvm::GlobalVariable& global,
               llvm::SmallPtrSetImpl<const llvm::Constant*>& seen) {
  return !llvm::isa<llvm::Function>(value) &&
         llvm::any_of(value.operand_values(), [&](const llvm::Value* operand) {
           const auto* part = llvm::dyn_cast<llvm::Constant>(operand);
           return part == &global || (part && seen.insert(part).second && refers_to(*part, global, seen));
         });
}

/// No pass so far has looked at what a variable that is not constant starts as, so none has folded one.
void check_global(Unit& unit, const llvm::GlobalVariable& global) {
  const std::string_view problem = problem_with(global);
  // The guard of a local static only accompanies its variable.
  if (!problem.empty() && !global.getName().starts_with("_ZGV") && global.getName() != "__dso_handle")
    report(unit, global,
           fmt::format("the host variable '{}' {}; make it constexpr or a kiln::Global with a constant "
                       "initial value, or pass it as an argument",
                       demangled_name(global), problem));
  // PTX can only refer to what it has defined already.
  if (llvm::SmallPtrSet<const llvm::Constant*, 16> seen; problem.empty() && refers_to(global, global, seen))
    report(unit, global,
           fmt::format("the constant '{}' points back to itself; use indices", demangled_name(global)));
}

void check_function(Unit& unit, llvm::Function& function) {
  const llvm::StringRef name = function.getName();
  if (!function.isDeclaration() || (function.isIntrinsic() && !function.isTargetIntrinsic()) ||
      function.hasFnAttribute(native_attribute))
    return;
  // These only accompany a local static, which is reported.
  if (name.starts_with("__cxa_guard_") || name == "__cxa_atexit")
    return;

  if (name == primitive::unsupported) {
    for (const llvm::CallInst* call : calls_to(&function))
      report(unit, *call, constant_string(call->getArgOperand(0)).value_or("this is not supported"));
    return;
  }
  std::string problem = fmt::format("'{}' has no definition that a kernel can use", demangled_name(function));
  if (name == primitive::catch_resumes) {
    problem = "this call may throw to a catch that carries on, and a kernel cannot resume after a failure";
  } else if (name == "__dynamic_cast") {
    problem = "a kernel cannot use dynamic_cast";
  } else if (function.isIntrinsic()) {
    problem =
        fmt::format("'{}' is an instruction of one processor; use kiln::intrinsic under kiln::target_is",
                    std::string_view(name));
  } else if (!is_host_only(function)) {
    if (function.hasAddressTaken())
      report(unit, function,
             fmt::format("'{}' is used through a pointer; wrap it in a lambda", demangled_name(function)));
    return;
  }
  const std::vector<llvm::CallInst*> calls = calls_to(&function);
  for (const llvm::CallInst* call : calls)
    if (!is_wider_than_double(call))
      report(unit, *call, problem);
  if (calls.empty())
    report(unit, function, problem);
}

std::string_view problem_with(const llvm::Instruction& instruction) {
  if (is_wider_than_double(&instruction) || llvm::any_of(instruction.operand_values(), is_wider_than_double))
    return "a kernel cannot compute with long double or __float128";
  if (const auto* local = llvm::dyn_cast<llvm::AllocaInst>(&instruction); local && !local->isStaticAlloca())
    return "a kernel cannot have an array whose length is known only at run time";
  if (llvm::isa<llvm::VAStartInst>(instruction))
    return "a kernel cannot call a function that takes C varargs";
  if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      call && call->isInlineAsm() && !call->hasFnAttr(native_attribute))
    return "a kernel cannot use the host's assembly; use kiln::device_asm under kiln::target_is";
  return {};
}

void check_native_constants(Unit& unit, const llvm::CallInst& call) {
  for (const unsigned index : llvm::seq(call.arg_size()))
    if (call.paramHasAttr(index, llvm::Attribute::ImmArg) &&
        !llvm::isa<llvm::Constant>(call.getArgOperand(index)))
      report(unit, call,
             fmt::format("operand {} of '{}' must be a constant", index + 1,
                         call.getCalledOperand()->getName().str()));
}

} // namespace

void validate(Unit& unit) {
  for (const llvm::GlobalVariable& global : unit.module.globals())
    check_global(unit, global);
  for (llvm::Function& function : unit.module)
    check_function(unit, function);
  for (const llvm::Instruction* instruction : instructions_of<llvm::Instruction>(unit.module)) {
    if (const std::string_view problem = problem_with(*instruction); !problem.empty())
      report(unit, *instruction, problem);
    if (const auto* call = llvm::dyn_cast<llvm::CallInst>(instruction);
        call && call->hasFnAttr(native_attribute))
      check_native_constants(unit, *call);
  }
  for (const llvm::StringRef name : primitive::collectives)
    for (const llvm::CallInst* call : calls_to(unit.module, name))
      if (call->getFunction() != unit.thread)
        report(unit, *call,
               fmt::format("kiln::{} cannot be in a function that is recursive or called through a pointer",
                           name.split('_').second.str()));

  if (!unit.problems.empty())
    throw CompileError(fmt::format("cannot compile {}:\n{}", unit.info.name, fmt::join(unit.problems, "\n")));
}

} // namespace kiln::compiler

// The same rules hold for every target, so a kernel that passes on the CPU also compiles for a GPU.
#include "passes/call_chain.hpp"
#include "passes/ir_utilities.hpp"
#include "passes/math.hpp"
#include "passes/passes.hpp"
#include "passes/primitives.hpp"

#include <kiln/error.hpp>

#include <fmt/format.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>

namespace kiln::compiler {
namespace {

bool is_primitive(llvm::StringRef name) {
  return llvm::is_contained(primitive::queries, name) || llvm::is_contained(primitive::failures, name) ||
         name == primitive::barrier || name == primitive::scoped;
}

void check_function(Unit& unit, llvm::Function& function) {
  const llvm::StringRef name = function.getName();
  if (!function.isDeclaration() || (function.isIntrinsic() && !function.isTargetIntrinsic()))
    return;
  // These only accompany a call that is reported.
  if (name == "__cxa_allocate_exception" || name.starts_with("__cxa_guard_"))
    return;
  const std::vector<llvm::CallInst*> calls = calls_to(&function);
  if (is_primitive(name) || is_math_function(function)) {
    if (function.hasAddressTaken())
      report(unit, function,
             fmt::format("'{}' is used through a pointer; wrap it in a lambda", demangled_name(function)));
    return;
  }
  std::string problem = fmt::format("'{}' has no definition that a kernel can use", demangled_name(function));
  if (name == "__cxa_throw")
    problem = "a kernel cannot throw";
  else if (function.isIntrinsic())
    problem = fmt::format("'{}' is an instruction of the host's processor", std::string_view(name));
  for (const llvm::CallInst* call : calls)
    report(unit, *call, problem);
  if (calls.empty())
    report(unit, function, problem);
}

bool is_wider_than_double(const llvm::Value* value) {
  const llvm::Type* type = value->getType()->getScalarType();
  return type->isX86_FP80Ty() || type->isFP128Ty();
}

std::string_view problem_with(const llvm::Instruction& instruction) {
  if (is_wider_than_double(&instruction) || llvm::any_of(instruction.operand_values(), is_wider_than_double))
    return "a kernel cannot compute with long double or __float128";
  if (const auto* local = llvm::dyn_cast<llvm::AllocaInst>(&instruction); local && !local->isStaticAlloca())
    return "a kernel cannot have an array whose length is known only at run time";
  if (llvm::isa<llvm::VAStartInst>(instruction))
    return "a kernel cannot call a function that takes C varargs";
  if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction); call && call->isInlineAsm())
    if (!llvm::cast<llvm::InlineAsm>(call->getCalledOperand())->getAsmString().empty() ||
        !call->arg_empty() || !call->getType()->isVoidTy())
      return "a kernel cannot use the host's assembly";
  return {};
}

} // namespace

void validate(Unit& unit) {
  for (llvm::Function& function : unit.module)
    check_function(unit, function);
  for (const llvm::Instruction* instruction : instructions_of<llvm::Instruction>(unit.module))
    if (const std::string_view problem = problem_with(*instruction); !problem.empty())
      report(unit, *instruction, problem);
  for (const llvm::CallInst* call : calls_to(unit.module, primitive::barrier))
    if (call->getFunction() != unit.thread)
      report(unit, *call,
             "kiln::barrier cannot be in a function that is recursive or called through a pointer");
  if (unit.problems.empty())
    for (const llvm::GlobalVariable& global : unit.module.globals())
      if (global.isDeclaration())
        report(unit, global, fmt::format("'{}' is defined in another file", demangled_name(global)));

  if (!unit.problems.empty())
    throw CompileError(fmt::format("cannot compile {}:\n{}", unit.info.name, fmt::join(unit.problems, "\n")));
}

} // namespace kiln::compiler

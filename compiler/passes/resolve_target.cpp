#include "passes/call_chain.hpp"
#include "passes/ir_utilities.hpp"
#include "passes/passes.hpp"
#include "passes/primitives.hpp"

#include <fmt/core.h>
#include <llvm/TargetParser/TargetParser.h>

namespace kiln::compiler {
namespace {

/// Empty for a name that no target has.
std::optional<bool> matches(const Target& target, llvm::StringRef name) {
  if (name == "cpu" || name == "gpu")
    return name == "cpu" ? target.isa == Isa::host : target.isa == Isa::ptx || target.isa == Isa::gcn;
  if (name == "opencl")
    return target.isa == Isa::spirv;
  if (name == "nvidia" || name == "amd")
    return target.isa == (name == "amd" ? Isa::gcn : Isa::ptx);
  if (llvm::AMDGPU::parseArchAMDGCN(name) != llvm::AMDGPU::GK_NONE)
    return name == target.processor;

  llvm::StringRef suffix = name;
  unsigned wanted = 0;
  if (!suffix.consume_front("sm_") || suffix.consumeInteger(10, wanted) ||
      !llvm::is_contained({"", "+", "a", "f"}, suffix))
    return std::nullopt;
  if (target.isa != Isa::ptx)
    return false;
  if (suffix == "+")
    return target.capability() >= wanted;
  return suffix.empty() ? target.capability() == wanted : name == target.processor;
}

} // namespace

bool resolve_target(Unit& unit) {
  const std::vector<llvm::CallInst*> calls = calls_to(unit.module, primitive::target_is);
  for (llvm::CallInst* call : calls) {
    const std::optional<llvm::StringRef> name = constant_string(call->getArgOperand(0));
    const std::optional<bool> answer = name ? matches(unit.target, *name) : std::nullopt;
    if (!answer)
      report(unit, *call,
             fmt::format(
                 "kiln::target_is takes cpu, gpu, nvidia, amd, opencl, or a chip such as gfx90a, sm_90 or "
                 "sm_80+, and not {}",
                 name ? "'" + name->str() + "'" : "a variable"));
    replace_and_erase(*call, llvm::ConstantInt::get(call->getType(), answer.value_or(false)));
  }
  return !calls.empty();
}

} // namespace kiln::compiler

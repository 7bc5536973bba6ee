#include "passes/call_chain.hpp"
#include "passes/ir_utilities.hpp"
#include "passes/passes.hpp"
#include "passes/primitives.hpp"

#include <fmt/core.h>

namespace kiln::compiler {
namespace {

std::optional<long> constant_operand(const llvm::CallInst& call, unsigned index) {
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(call.getArgOperand(index));
  return constant ? std::optional(constant->getSExtValue()) : std::nullopt;
}

long value_of(Unit& unit, const llvm::CallInst& call, Constant constant) {
  const auto is_same = [&](const Constant& other) {
    return other.name == constant.name && other.kind.has_value() == constant.kind.has_value();
  };
  const auto fact = llvm::find_if(unit.facts.constants, is_same);
  constant.value = fact == unit.facts.constants.end() ? constant.resolve(unit.limits) : fact->value;
  if (const auto known = llvm::find_if(unit.info.constants, is_same); known == unit.info.constants.end())
    unit.info.constants.push_back(constant);
  else if (*known != constant)
    report(unit, call, fmt::format("two tuning parameters that differ have the name '{}'", constant.name));
  return constant.value;
}

long limit_of(Unit& unit, const llvm::CallInst& call) {
  const auto which = static_cast<std::size_t>(constant_operand(call, 0).value_or(-1));
  if (which >= limit_names.size()) {
    report(unit, call, "kiln::limit takes a constant");
    return 0;
  }
  return static_cast<Limit>(which) == Limit::wave_size
             ? unit.wave_size
             : value_of(unit, call, {.name = std::string(limit_names[which])});
}

long tuned_value_of(Unit& unit, const llvm::CallInst& call) {
  const std::optional<llvm::StringRef> name = constant_string(call.getArgOperand(0));
  const std::optional<long> kind = constant_operand(call, 1);
  const std::optional<long> preferred = constant_operand(call, 2);
  if (name && kind && preferred)
    return value_of(unit, call,
                    {.name = name->str(), .kind = static_cast<Tune>(*kind), .preferred = *preferred});
  report(unit, call, "a kiln::Tunable must be constexpr at namespace scope, and not captured or passed");
  return 0;
}

} // namespace

bool resolve_constants(Unit& unit) {
  bool has_any = false;
  for (const auto& [name, answer] :
       {std::pair(primitive::limit, &limit_of), {primitive::tuned, &tuned_value_of}})
    for (llvm::CallInst* call : calls_to(unit.module, name)) {
      replace_and_erase(*call, llvm::ConstantInt::getSigned(call->getType(), answer(unit, *call)));
      has_any = true;
    }
  return has_any;
}

} // namespace kiln::compiler

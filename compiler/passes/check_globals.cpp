#include "passes/call_chain.hpp"
#include "passes/passes.hpp"

#include <fmt/core.h>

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

} // namespace

void check_globals(Unit& unit) {
  for (llvm::GlobalVariable& global : unit.module.globals()) {
    const std::string_view problem = problem_with(global);
    // Guards of local statics and the type information of exceptions come with a better error of their own.
    if (!problem.empty() && !global.getName().starts_with("_ZGV") && !global.getName().starts_with("_ZTI"))
      report(unit, global,
             fmt::format("the host variable '{}' {}; make it constexpr, or pass it as an argument",
                         demangled_name(global), problem));
    // Keeps the optimiser from folding it, and so from deleting code that has more to report.
    if (!problem.empty() && !global.isDeclaration())
      global.setExternallyInitialized(true);
  }
}

} // namespace kiln::compiler

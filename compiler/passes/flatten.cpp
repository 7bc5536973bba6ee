#include "passes/passes.hpp"
#include "passes/run_passes.hpp"

namespace kiln::compiler {

void flatten(Unit& unit) {
  // The module is still the host's, so calls of libm with constants fold as they would there.
  run_passes(unit.module, "function(lower-expect,lower-constant-intrinsics),inline-eagerly,globaldce,"
                          "function(instcombine<no-verify-fixpoint>,simplifycfg),globaldce");
}

} // namespace kiln::compiler

#include "passes/ir_utilities.hpp"
#include "passes/passes.hpp"
#include "passes/primitives.hpp"
#include "passes/run_passes.hpp"

namespace kiln::compiler {
namespace {

/// Finds `int i = global_id()` before LLVM rewrites it as shifts of the whole id.
void narrow_global_ids(llvm::Module& module) {
  for (llvm::CallInst* call : calls_to(module, primitive::global_id))
    for (llvm::User* user : llvm::make_early_inc_range(call->users()))
      if (auto* narrowed = llvm::dyn_cast<llvm::TruncInst>(user);
          narrowed && narrowed->getType()->isIntegerTy(32)) {
        llvm::IRBuilder<> builder(narrowed);
        const llvm::FunctionCallee narrow = module.getOrInsertFunction(
            primitive::narrow_global_id, call->getCalledFunction()->getAttributes(), builder.getInt32Ty(),
            builder.getInt32Ty());
        replace_and_erase(*narrowed, builder.CreateCall(narrow, call->getArgOperand(0)));
      }
}

} // namespace

void flatten(Unit& unit) {
  run_passes(unit.module, "function(lower-expect,lower-constant-intrinsics),inline-eagerly,globaldce");
  const bool has_constants = resolve_constants(unit);
  if (resolve_target(unit) || has_constants)
    run_passes(unit.module, "function(sccp,simplifycfg),inline-eagerly,globaldce");
  if (lower_native(unit))
    run_passes(unit.module, "function(sroa)");
  lower_host_simd(unit);
  narrow_global_ids(unit.module);
  // The module is still the host's, so calls of libm with constants fold as they would there.
  run_passes(unit.module, "function(combine,simplifycfg),globaldce");
  while (fold_long_double(unit) || fold_statics(unit))
    run_passes(unit.module,
               "function(sccp,combine,simplifycfg,sroa,early-cse,combine,simplifycfg),globaldce");
}

} // namespace kiln::compiler

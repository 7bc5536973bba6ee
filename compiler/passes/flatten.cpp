#include "passes/ir_utilities.hpp"
#include "passes/passes.hpp"
#include "passes/primitives.hpp"
#include "passes/run_passes.hpp"

#include <llvm/IR/PatternMatch.h>

namespace kiln::compiler {
namespace {

void replace_with_narrow_id(llvm::Instruction& value, const llvm::CallInst& query) {
  llvm::IRBuilder<> builder(&value);
  const llvm::FunctionCallee narrow = value.getModule()->getOrInsertFunction(
      primitive::narrow_global_id, query.getCalledFunction()->getAttributes(), builder.getInt32Ty(),
      builder.getInt32Ty());
  replace_and_erase(value, builder.CreateCall(narrow, query.getArgOperand(0)));
}

/// Whether `sum` is `blockIdx.x * blockDim.x + threadIdx.x`.
bool is_global_id(llvm::User* sum, const llvm::CallInst& thread) {
  namespace pattern = llvm::PatternMatch;
  llvm::Value* first = nullptr;
  llvm::Value* second = nullptr;
  const auto asks = [&](const llvm::Value* value, llvm::StringRef name) {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(value);
    return call && call->getCalledOperand()->getName() == name &&
           call->getArgOperand(0) == thread.getArgOperand(0);
  };
  return pattern::match(
             sum, pattern::m_c_Add(pattern::m_Specific(&thread),
                                   pattern::m_Mul(pattern::m_Value(first), pattern::m_Value(second)))) &&
         ((asks(first, primitive::block_id) && asks(second, primitive::block_size)) ||
          (asks(second, primitive::block_id) && asks(first, primitive::block_size)));
}

/// Finds `int i = global_id()` before LLVM rewrites it as shifts of the whole id. A kernel that uses blocks
/// only to compute the same is left with independent threads, which can be merged.
void narrow_global_ids(llvm::Module& module) {
  for (llvm::CallInst* call : calls_to(module, primitive::global_id))
    for (llvm::User* user : llvm::make_early_inc_range(call->users()))
      if (llvm::isa<llvm::TruncInst>(user) && user->getType()->isIntegerTy(32))
        replace_with_narrow_id(*llvm::cast<llvm::Instruction>(user), *call);
  for (llvm::CallInst* call : calls_to(module, primitive::thread_id))
    for (llvm::User* user : llvm::make_early_inc_range(call->users()))
      if (is_global_id(user, *call))
        replace_with_narrow_id(*llvm::cast<llvm::Instruction>(user), *call);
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

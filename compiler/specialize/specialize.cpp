#include "specialize/specialize.hpp"

#include "passes/argument_loads.hpp"
#include "passes/checks.hpp"
#include "passes/ir_utilities.hpp"
#include "passes/run_passes.hpp"
#include "specialize/apply_facts.hpp"
#include "specialize/coarsen.hpp"
#include "specialize/hoist_checks.hpp"
#include "specialize/share_addresses.hpp"

#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace kiln::compiler {
namespace {

constexpr unsigned widest_access = 16;

llvm::Function& kernel_of(const Unit& unit) { return *unit.module.getFunction(unit.info.symbol); }

/// A thread's accesses to the arguments' memory when all checks pass, without those that all threads share.
struct Accesses {
  unsigned instructions = 0;
  unsigned count = 0;
  unsigned bytes = 0;
  unsigned widest = 0;
  unsigned widest_store = 0;
};

Accesses count_accesses(const Unit& unit) {
  Accesses accesses;
  for (const llvm::BasicBlock* block : usual_blocks(kernel_of(unit)))
    for (const llvm::Instruction& instruction : *block) {
      ++accesses.instructions;
      const llvm::Value* address = llvm::getLoadStorePointerOperand(&instruction);
      if (!address || origins_of(address, unit.info).empty() ||
          argument_offset(address->stripInBoundsConstantOffsets(), unit.info))
        continue;
      const unsigned bytes =
          unit.module.getDataLayout().getTypeStoreSize(llvm::getLoadStoreType(&instruction));
      ++accesses.count;
      accesses.bytes += bytes;
      accesses.widest = std::max(accesses.widest, bytes);
      if (llvm::isa<llvm::StoreInst>(instruction))
        accesses.widest_store = std::max(accesses.widest_store, bytes);
    }
  return accesses;
}

void merge_accesses(Unit& unit, llvm::TargetMachine& machine) {
  llvm::Function& kernel = kernel_of(unit);
  unmark_positions(kernel);
  run_passes(kernel, "combine,early-cse<memssa>,correlated-propagation,prove-checks,simplifycfg", machine);
  hoist_checks(unit, kernel);
  apply_facts(unit, kernel);
  run_passes(kernel, "instsimplify,simplifycfg,early-cse", machine);
  share_addresses(kernel);
  run_passes(kernel, "early-cse<memssa>,infer-alignment", machine);
  // Two pointers that are loaded as one become integers, and what they reach can no longer be traced.
  std::vector<llvm::LoadInst*> pointers = instructions_of<llvm::LoadInst>(kernel);
  std::erase_if(pointers, [&](const llvm::LoadInst* load) {
    return !load->getType()->isPointerTy() || !parameter_offset(load, unit.info);
  });
  for (llvm::LoadInst* load : pointers)
    load->setVolatile(true);
  run_passes(kernel, "load-store-vectorizer", machine);
  for (llvm::LoadInst* load : pointers)
    load->setVolatile(false);
  run_passes(kernel, "adce", machine);
}

/// Tries `change` on a copy of the kernel, which takes its place if that returns true.
bool attempt(Unit& unit, llvm::function_ref<bool()> change) {
  llvm::Function& original = kernel_of(unit);
  llvm::ValueToValueMapTy values;
  llvm::Function* copy = llvm::CloneFunction(&original, values);
  copy->takeName(&original);
  const bool is_kept = change();
  if (!is_kept)
    original.takeName(copy);
  (is_kept ? &original : copy)->eraseFromParent();
  return is_kept;
}

bool can_coarsen(const Unit& unit) {
  llvm::SmallVector<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>> loops;
  llvm::FindFunctionBackedges(kernel_of(unit), loops);
  return unit.facts.launch && unit.facts.launch->has_threads_to_spare && unit.is_plain &&
         !unit.info.uses_blocks() && loops.empty() && can_duplicate(kernel_of(unit)) &&
         instructions_of<llvm::AllocaInst>(kernel_of(unit)).empty();
}

/// Returns how many ids each thread then has.
unsigned try_coarsening(Unit& unit, llvm::TargetMachine& machine, IdIntrinsics ids) {
  constexpr unsigned most_instructions = 500;
  Accesses single;
  attempt(unit, [&] {
    merge_accesses(unit, machine);
    single = count_accesses(unit);
    return false;
  });
  if (single.count == 0 || 2 * single.widest > widest_access || single.instructions > most_instructions)
    return 1;
  // What is in flight takes registers, and so costs resident threads.
  constexpr unsigned most_bytes = 192;
  const auto with = [&](unsigned factor, Spacing spacing, unsigned most_accesses) {
    return attempt(unit, [&] {
      coarsen(unit, kernel_of(unit), ids, factor, spacing);
      merge_accesses(unit, machine);
      const Accesses merged = count_accesses(unit);
      return merged.count <= most_accesses && merged.bytes <= most_bytes;
    });
  };
  const unsigned most_ids = 4 * single.widest_store <= widest_access ? 4 : 2;
  // Adjacent ids spread a wave's accesses out, which pays only if a good part of them merge.
  for (unsigned factor = most_ids; factor > 1; factor /= 2)
    if (with(factor, Spacing::adjacent, single.count * factor * 3 / 4))
      return factor;
  // Otherwise the gain is in having more loads in flight.
  return single.bytes * most_ids <= most_bytes &&
                 with(most_ids, Spacing::a_block_apart, single.count * most_ids)
             ? most_ids
             : 1;
}

} // namespace

void fold_facts(Unit& unit, llvm::TargetMachine& machine) {
  llvm::Function& kernel = kernel_of(unit);
  // Unrolling turns indices into the arguments into constants, and so makes more loads known.
  for (const char* pipeline :
       {"sroa,early-cse<memssa>",
        "sccp,early-cse<memssa>,correlated-propagation,combine,simplifycfg,loop-mssa(loop-rotate,licm),"
        "prove-checks,simplifycfg,loop(indvars,mark-short-loops,loop-unroll-full),sroa,combine",
        "early-cse<memssa>,correlated-propagation,prove-checks,combine,simplifycfg,gvn,dse,adce"}) {
    run_passes(kernel, pipeline, machine);
    apply_facts(unit, kernel);
  }
}

void widen_accesses(Unit& unit, llvm::TargetMachine& machine, IdIntrinsics ids) {
  unit.info.ids_per_thread = can_coarsen(unit) ? try_coarsening(unit, machine, ids) : 1;
  if (unit.info.ids_per_thread == 1)
    merge_accesses(unit, machine);
}

} // namespace kiln::compiler

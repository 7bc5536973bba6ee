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
  explicit Accesses(const Unit& unit) {
    for (llvm::BasicBlock* block : usual_blocks(kernel_of(unit)))
      for (const llvm::Instruction& instruction : *block) {
        ++instructions;
        const llvm::Value* address = llvm::getLoadStorePointerOperand(&instruction);
        if (!address || origins_of(address, unit.info).empty() ||
            argument_offset(address->stripInBoundsConstantOffsets(), unit.info))
          continue;
        ++count;
        const unsigned bytes =
            unit.module.getDataLayout().getTypeStoreSize(llvm::getLoadStoreType(&instruction));
        widest = std::max(widest, bytes);
        widest_store = std::max(widest_store, llvm::isa<llvm::StoreInst>(instruction) ? bytes : 0);
      }
  }

  unsigned instructions = 0;
  unsigned count = 0;
  unsigned widest = 0;
  unsigned widest_store = 0;
};

void merge_accesses(Unit& unit, llvm::TargetMachine& machine) {
  llvm::Function& kernel = kernel_of(unit);
  unmark_positions(kernel);
  run_passes(kernel, "combine,early-cse<memssa>,correlated-propagation,prove-checks,simplifycfg", machine);
  hoist_checks(unit, kernel);
  apply_facts(unit, kernel);
  run_passes(kernel, "instsimplify,simplifycfg,early-cse", machine);
  share_addresses(kernel);
  run_passes(kernel,
             "early-cse<memssa>,infer-alignment,load-"
             "store-vectorizer,adce",
             machine);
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

bool try_coarsening(Unit& unit, llvm::TargetMachine& machine, IdIntrinsics ids) {
  constexpr unsigned most_ids = 4;
  constexpr unsigned most_instructions = 500;
  std::optional<Accesses> single;
  attempt(unit, [&] {
    merge_accesses(unit, machine);
    single.emplace(unit);
    return false;
  });
  if (!single || single->count == 0 || 2 * single->widest > widest_access ||
      single->instructions > most_instructions)
    return false;
  const unsigned factor =
      4 * single->widest_store <= widest_access && unit.options.name != "two" ? most_ids : 2;
  const auto with = [&](Spacing spacing, unsigned most_accesses) {
    return attempt(unit, [&] {
      coarsen(unit, kernel_of(unit), ids, factor, spacing);
      merge_accesses(unit, machine);
      return Accesses(unit).count <= most_accesses;
    });
  };
  // Adjacent ids spread a wave's accesses out, which pays only if a good part of them merge. Otherwise the
  // gain is in having more loads in flight, for a kernel that has few.
  constexpr unsigned few_accesses = 12;
  constexpr unsigned most_in_flight = 40;
  const std::string mode = unit.options.name;
  if (mode == "none")
    return false;
  if (!((mode != "apart" &&
         with(Spacing::adjacent,
              mode == "adjacent" ? 9999 : std::min(single->count * factor * 3 / 4, most_in_flight))) ||
        ((single->count <= few_accesses || mode == "apart") &&
         with(Spacing::a_block_apart, single->count * factor))))
    return false;
  unit.info.ids_per_thread = factor;
  return true;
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
  if (!can_coarsen(unit) || !try_coarsening(unit, machine, ids))
    merge_accesses(unit, machine);
}

} // namespace kiln::compiler

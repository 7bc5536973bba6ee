// The CPU. The image is a shared object.
#include "passes/ir_utilities.hpp"
#include "passes/library.hpp"
#include "passes/math.hpp"
#include "passes/overlay.hpp"
#include "passes/primitives.hpp"
#include "passes/run_passes.hpp"
#include "passes/settle_arithmetic.hpp"
#include "specialize/specialize.hpp"
#include "targets/code_target.hpp"
#include "targets/external_tools.hpp"
#include "targets/host_kernel.hpp"
#include "targets/machine.hpp"

#include <kiln/error.hpp>

#include <fmt/core.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/SubtargetFeature.h>

#include <dlfcn.h>
#include <link.h>

namespace kiln::compiler {
namespace {

llvm::TargetMachine& host_machine() {
  static llvm::TargetMachine& machine = []() -> llvm::TargetMachine& {
    llvm::SubtargetFeatures features;
    for (const auto& [name, is_present] : llvm::sys::getHostCPUFeatures())
      features.AddFeature(name, is_present);
    return target_machine(llvm::sys::getProcessTriple(), llvm::sys::getHostCPUName().str(),
                          features.getString());
  }();
  return machine;
}

/// Asks the dynamic loader, so that no development package is needed.
std::string system_library(const char* name) {
  void* library = dlopen(name, RTLD_LAZY);
  const link_map* description = nullptr;
  if (!library || dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&description)) != 0)
    throw CompileError(fmt::format("cannot find {}: {}", name, dlerror()));
  return description->l_name;
}

/// The code generator calls these by name, and libgcc 12 has neither.
void link_bfloat_helpers(llvm::Module& module) {
  const auto is_bfloat = [](const llvm::Instruction* value) {
    return value->getType()->getScalarType()->isBFloatTy();
  };
  if (llvm::none_of(instructions_of<llvm::Instruction>(module), is_bfloat))
    return;
  llvm::IRBuilder<> types(module.getContext());
  module.getOrInsertFunction("__truncsfbf2", types.getBFloatTy(), types.getFloatTy());
  module.getOrInsertFunction("__truncdfbf2", types.getBFloatTy(), types.getDoubleTy());
  link_library(module, open_overlay(module.getContext()), true);
}

class HostTarget final : public CodeTarget {
public:
  HostTarget(const std::string& processor, unsigned wave)
      : machine_(processor == "cpu" ? host_machine()
                                    : target_machine(llvm::sys::getProcessTriple(), processor, "")),
        wave_(wave) {}

  [[nodiscard]] unsigned wave_size() const override { return wave_; }
  [[nodiscard]] llvm::TargetMachine& machine() const override { return machine_; }
  [[nodiscard]] ScopeNames scope_names() const override { return {"", "", ""}; }
  /// The smallest that a GPU has.
  [[nodiscard]] std::uint32_t max_static_shared_bytes() const override { return 48 << 10; }

  void settle_arithmetic(Unit& unit) const override {
    settle_contraction(unit.module, machine_.getMCSubtargetInfo()->checkFeatures("+fma"));
    keep_from_folding(unit.module, is_inexact_math);
    define_overflowing_conversions(unit.module);
  }

  void specialize(Unit& unit) const override { fold_facts(unit, machine_); }

  llvm::Function& add_kernel(Unit& unit) const override {
    // Unrolling first dissolves small arrays, and leaves the loop over threads innermost.
    run_passes(unit.module,
               "function(early-cse<memssa>,combine,loop-mssa(loop-rotate,licm),"
               "loop(indvars,loop-unroll-full),sroa,combine,simplifycfg)",
               &machine());
    return add_host_kernel(unit);
  }

  void legalize(Unit& unit) const override {
    for (llvm::CallInst* call : calls_to(unit.module, primitive::pause)) {
      llvm::IRBuilder<> builder(call);
      call_named(builder, "sched_yield", builder.getInt32Ty());
      call->eraseFromParent();
    }
    link_bfloat_helpers(unit.module);
    // A frame that is too large then faults at the stack's guard page, and not in a neighbour's memory.
    for (llvm::Function& function : unit.module)
      if (!function.isDeclaration())
        function.addFnAttr("probe-stack", "inline-asm");
  }

  [[nodiscard]] std::string optimization_pipeline(const Unit& /*unit*/) const override {
    return "function(sroa,early-cse<memssa>,combine,simplifycfg,loop-mssa(loop-rotate,licm),"
           "loop-simplify,lcssa,version-checked-loops),default<O3>";
  }

  std::string emit(Unit& unit, Output output) const override {
    llvm::Module& module = unit.module;
    if (output == Output::assembly)
      return generate_code(module, machine(), llvm::CodeGenFileType::AssemblyFile);
    return link_shared_object(
        generate_code(module, machine(), llvm::CodeGenFileType::ObjectFile),
        {system_library("libm.so.6"), system_library("libgcc_s.so.1"), system_library("libc.so.6")});
  }

private:
  llvm::TargetMachine& machine_;
  unsigned wave_;
};

} // namespace

std::unique_ptr<CodeTarget> make_host_target(const Target& target, const Options& options) {
  return std::make_unique<HostTarget>(target.processor,
                                      options.wavefront_size == 0 ? 32 : options.wavefront_size);
}

} // namespace kiln::compiler

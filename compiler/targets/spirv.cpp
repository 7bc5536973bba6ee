// OpenCL. The image is SPIR-V, which the driver optimises, so little is done here.
#include "targets/spirv.hpp"

#include "passes/ir_utilities.hpp"
#include "passes/math.hpp"
#include "passes/run_passes.hpp"
#include "passes/settle_arithmetic.hpp"
#include "specialize/coarsen.hpp"
#include "targets/code_target.hpp"
#include "targets/in_child.hpp"
#include "targets/machine.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Target/TargetMachine.h>

#include <fmt/core.h>

namespace kiln::compiler {
namespace {

/// As OpenCL C's overloads are mangled.
std::string math_symbol(llvm::StringRef name, const llvm::FunctionType& type) {
  if (llvm::is_contained({"j0", "j1", "y0", "y1"}, name))
    return {};
  if (name == "scalbn" || name == "nearbyint")
    name = name == "scalbn" ? "ldexp" : "rint";
  const std::string real = type.getParamType(0)->isFloatTy() ? "f" : "d";
  std::string symbol = fmt::format("_Z{}{}", name.size(), name.str());
  for (const llvm::Type* parameter : type.params())
    if (parameter->isPointerTy())
      symbol += "PU3AS4" + (name == "modf" ? real : "i");
    else
      symbol += parameter->isIntegerTy() ? "i" : real;
  return symbol;
}

/// SPIR-V has none of these. Only memory can hide a value from the driver's optimiser.
void remove_hints(llvm::Function& kernel) {
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(kernel)) {
    llvm::IRBuilder<> builder(call);
    if (call->getIntrinsicID() == llvm::Intrinsic::arithmetic_fence) {
      const std::uint64_t bytes = kernel.getDataLayout().getTypeAllocSize(call->getType());
      llvm::Value* slot = create_local(builder, bytes, llvm::PowerOf2Ceil(bytes));
      builder.CreateStore(call->getArgOperand(0), slot, true);
      replace_and_erase(*call, builder.CreateLoad(call->getType(), slot, true));
    } else if (call->use_empty() &&
               (llvm::isAssumeLikeIntrinsic(call) || call->getIntrinsicID() == llvm::Intrinsic::prefetch ||
                (call->isInlineAsm() && call->arg_empty()))) {
      call->eraseFromParent();
    }
  }
  for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
    instruction.dropUnknownNonDebugMetadata();
    instruction.dropPoisonGeneratingFlags();
  }
}

class SpirvTarget final : public CodeTarget {
public:
  explicit SpirvTarget(unsigned wave) : wave_(wave) {}

  [[nodiscard]] llvm::TargetMachine& machine() const override { return machine_; }
  [[nodiscard]] ScopeNames scope_names() const override { return {"workgroup", "device", ""}; }
  [[nodiscard]] unsigned wave_size() const override { return wave_; }
  [[nodiscard]] std::uint32_t max_static_shared_bytes() const override { return 48 << 10; }

  void report_missing_features(Unit& unit) const override { spirv::check_features(unit); }

  void settle_arithmetic(Unit& unit) const override {
    settle_contraction(unit.module, true);
    keep_from_folding(unit.module, is_inexact_math);
    define_overflowing_conversions(unit.module);
  }

  llvm::Function& add_kernel(Unit& unit) const override { return spirv::add_kernel(unit); }

  void legalize(Unit& unit) const override { call_driver_math(unit, math_symbol); }

  void specialize(Unit& unit) const override {
    fold_facts(unit, machine());
    unmark_positions(*unit.module.getFunction(unit.info.symbol));
  }

  /// PoCL cannot read every switch that the back end writes, and finds them again among the branches.
  [[nodiscard]] std::string optimization_pipeline(const Unit& /*unit*/) const override {
    return "always-inline,function(sroa,early-cse<memssa>,simplifycfg,loop-mssa(loop-rotate,licm),loop-"
           "simplify,lcssa,"
           "version-checked-loops,scalarizer<load-store>,instsimplify,simplifycfg,adce,lower-switch),"
           "globaldce";
  }

  void after_optimization(Unit& unit) const override {
    llvm::Function& kernel = *unit.module.getFunction(unit.info.symbol);
    remove_hints(kernel);
    spirv::lower_atomics(kernel);
    spirv::lower_integers(kernel);
    spirv::assign_storage(unit, kernel);
    run_passes(unit.module, "function(infer-address-spaces,adce),globaldce", &machine());
    for (llvm::CallInst* call : instructions_of<llvm::CallInst>(kernel))
      if (llvm::Function* callee = call->getCalledFunction(); callee && !callee->isIntrinsic()) {
        callee->setCallingConv(llvm::CallingConv::SPIR_FUNC);
        call->setCallingConv(llvm::CallingConv::SPIR_FUNC);
      }
  }

  std::string emit(Unit& unit, Output output) const override {
    // The back end keeps the ids of blocks in a static, and would use them again in the next module.
    return in_child([&] {
      // Its own passes would bring back what has been lowered.
      machine_.setOptLevel(llvm::CodeGenOptLevel::None);
      return generate_code(unit.module, machine_,
                           output == Output::assembly ? llvm::CodeGenFileType::AssemblyFile
                                                      : llvm::CodeGenFileType::ObjectFile);
    });
  }

private:
  llvm::TargetMachine& machine_ = target_machine("spirv64v1.2-unknown-unknown", "generic", "");
  unsigned wave_;
};

} // namespace

std::unique_ptr<CodeTarget> make_spirv_target(const Options& options) {
  return std::make_unique<SpirvTarget>(options.wavefront_size == 0 ? 32 : options.wavefront_size);
}

} // namespace kiln::compiler

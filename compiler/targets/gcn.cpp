// AMD. The image is a code object.
#include "passes/math.hpp"
#include "passes/settle_arithmetic.hpp"
#include "targets/external_tools.hpp"
#include "targets/gcn_atomics.hpp"
#include "targets/gcn_memory.hpp"
#include "targets/gcn_resources.hpp"
#include "targets/gcn_stack.hpp"
#include "targets/gpu.hpp"
#include "targets/kernel_builder.hpp"
#include "targets/machine.hpp"
#include "targets/toolkits.hpp"

#include <job/abi.hpp>
#include <kiln/error.hpp>

#include <fmt/core.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/TargetParser.h>

#include <bit>

namespace kiln::compiler {
namespace {

unsigned chip_features(const Target& target) {
  const llvm::AMDGPU::GPUKind chip = llvm::AMDGPU::parseArchAMDGCN(target.processor);
  if (chip == llvm::AMDGPU::GK_NONE)
    throw CompileError(fmt::format("unknown target '{}': LLVM {} has no such processor", target.processor,
                                   LLVM_VERSION_MAJOR));
  if (llvm::AMDGPU::getIsaVersion(target.processor).Major < 7)
    throw CompileError(fmt::format("target '{}' is too old: it has no flat addresses", target.processor));
  return llvm::AMDGPU::getArchAttrAMDGCN(chip);
}

unsigned wavefront_size(const Target& target, const Options& options) {
  const bool has_wave32 = (chip_features(target) & llvm::AMDGPU::FEATURE_WAVE32) != 0;
  // LLVM would drop the kernel from the object without a word.
  const bool has_wave64 = !target.processor.starts_with("gfx125");
  if ((options.wavefront_size == 32 && !has_wave32) || (options.wavefront_size == 64 && !has_wave64))
    throw CompileError(
        fmt::format("{} has no wavefront size of {}", target.processor, options.wavefront_size));
  if (options.wavefront_size != 0)
    return options.wavefront_size;
  return has_wave32 ? 32 : 64;
}

std::string feature_string(const Target& target, unsigned wave) {
  std::string features = fmt::format("+wavefrontsize{}", wave);
  const auto add = [&](std::string_view name, std::optional<bool> setting, unsigned required) {
    if (!setting)
      return;
    if ((chip_features(target) & required) == 0)
      throw CompileError(fmt::format("{} has no {} setting", target.processor, name));
    features += fmt::format(",{}{}", *setting ? '+' : '-', name);
  };
  add("sramecc", target.sramecc, llvm::AMDGPU::FEATURE_SRAMECC);
  add("xnack", target.xnack, llvm::AMDGPU::FEATURE_XNACK);
  return features;
}

unsigned code_object_version(const Target& target, const Options& options) {
  const bool is_generic = target.processor.ends_with("-generic");
  if (is_generic && options.code_object_version == 5)
    throw CompileError(fmt::format("{} needs code object version 6", target.processor));
  return is_generic || options.code_object_version == 6 ? 600 : 500;
}

bool is_approximate(const llvm::Instruction& instruction) {
  using namespace llvm::Intrinsic;
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  if (call && call->getIntrinsicID() != not_intrinsic && !call->hasMetadata(llvm::LLVMContext::MD_fpmath))
    return is_inexact_math(*call) || llvm::is_contained({amdgcn_rcp, amdgcn_rsq, amdgcn_sqrt, amdgcn_log,
                                                         amdgcn_exp2, amdgcn_sin, amdgcn_cos},
                                                        call->getIntrinsicID());
  // The library asks for some divisions to be approximate.
  return instruction.hasMetadata(llvm::LLVMContext::MD_fpmath);
}

class GcnTarget final : public GpuTarget {
public:
  GcnTarget(const Target& target, const Options& options)
      : processor_(target.processor), wave_(wavefront_size(target, options)),
        version_(code_object_version(target, options)), features_(feature_string(target, wave_)),
        machine_(target_machine(gcn_triple, processor_, features_)) {}

  [[nodiscard]] llvm::TargetMachine& machine() const override { return machine_; }
  [[nodiscard]] ScopeNames scope_names() const override { return {"workgroup", "agent", ""}; }
  [[nodiscard]] unsigned wave_size() const override { return wave_; }
  [[nodiscard]] std::uint32_t max_static_shared_bytes() const override {
    return gcn_shared_bytes(*machine_.getMCSubtargetInfo());
  }

  void legalize(Unit& unit) const override {
    llvm::Module& module = unit.module;

    link_math(unit, {.symbol =
                         [](llvm::StringRef name, bool is_float) {
                           return ("__ocml_" + name + (is_float ? "_f32" : "_f64")).str();
                         },
                     .open = [&](llvm::StringRef needed) { return ocml_file().open(needed, unit); }});
    if (!unit.options.fast_math) {
      settle_contraction(module, true);
      keep_from_folding(module, is_approximate);
    }
    define_library_controls(module);
    assign_gcn_address_spaces(module);
    module.setModuleFlag(llvm::Module::Error, "amdhsa_code_object_version", version_);
    // The library's functions ask for features of their own, and would not inline without the chip's.
    for (llvm::Function& function : module)
      if (!function.isDeclaration()) {
        // At an indirect call LLVM would ask for these, and HIP refuses some on a bus without atomics.
        for (const std::string unused :
             {"hostcall-ptr", "heap-ptr", "multigrid-sync-arg", "default-queue", "completion-action"})
          function.addFnAttr("amdgpu-no-" + unused);
        if (llvm::AMDGPU::getIsaVersion(processor_).Major >= 9)
          function.addFnAttr("amdgpu-no-queue-ptr");
        function.addFnAttr("target-cpu", processor_);
        const llvm::StringRef own = function.getFnAttribute("target-features").getValueAsString();
        function.addFnAttr("target-features", own.empty() ? features_ : (own + "," + features_).str());
      }
  }

  [[nodiscard]] std::string optimization_pipeline(const Unit& /*unit*/) const override {
    return "default<O3>,function(check-stream)";
  }

  void after_optimization(Unit& unit) const override { choose_gcn_atomics(unit, machine_); }

  std::string emit(Unit& unit, Output output) const override {
    reserve_gcn_stack(unit, machine_);
    if (output == Output::assembly)
      return generate_code(unit.module, machine_, llvm::CodeGenFileType::AssemblyFile);
    std::string object = generate_code(unit.module, machine_, llvm::CodeGenFileType::ObjectFile);
    if (unit.is_device_function)
      return object;
    unit.info.resources = read_gcn_kernel(object).resources;
    object = link_shared_object(object);
    declare_gcn_stack_fixed(object, unit.info.symbol);
    return object;
  }

protected:
  llvm::Function& declare(Unit& unit, llvm::Type* parameters) const override {
    llvm::Function& kernel = declare_kernel(unit.module, gcn_constant_address_space);
    kernel.setCallingConv(llvm::CallingConv::AMDGPU_KERNEL);
    kernel.setVisibility(llvm::GlobalValue::ProtectedVisibility);
    kernel.addParamAttr(0, llvm::Attribute::getWithByRefType(kernel.getContext(), parameters));
    kernel.addFnAttr("uniform-work-group-size", "true");
    kernel.addFnAttr("amdgpu-flat-work-group-size",
                     fmt::format("{},{}", unit.info.min_threads, unit.info.max_threads));
    if (unit.options.max_registers != 0)
      kernel.addFnAttr("amdgpu-num-vgpr", std::to_string(unit.options.max_registers));
    return kernel;
  }

  [[nodiscard]] llvm::Intrinsic::ID thread_id(unsigned dimension) const override {
    using namespace llvm::Intrinsic;
    return std::array{amdgcn_workitem_id_x, amdgcn_workitem_id_y, amdgcn_workitem_id_z}[dimension];
  }

  [[nodiscard]] llvm::Intrinsic::ID block_id(unsigned dimension) const override {
    using namespace llvm::Intrinsic;
    return std::array{amdgcn_workgroup_id_x, amdgcn_workgroup_id_y, amdgcn_workgroup_id_z}[dimension];
  }

  // The hidden arguments start with three counts of blocks, and then three sizes of 16 bits.
  llvm::Value* create_grid_size(llvm::IRBuilder<>& builder, unsigned dimension) const override {
    return StructAccess(builder, builder.CreateIntrinsic(llvm::Intrinsic::amdgcn_implicitarg_ptr, {}))
        .u32(0, dimension);
  }

  llvm::Value* create_block_size(llvm::IRBuilder<>& builder, unsigned dimension) const override {
    const StructAccess hidden(builder, builder.CreateIntrinsic(llvm::Intrinsic::amdgcn_implicitarg_ptr, {}));
    return builder.CreateZExt(hidden.load(builder.getInt16Ty(), 3 * sizeof(std::uint32_t), dimension),
                              builder.getInt32Ty());
  }

  void create_barrier(llvm::IRBuilder<>& builder) const override {
    const llvm::SyncScope::ID workgroup = builder.getContext().getOrInsertSyncScopeID("workgroup");
    builder.CreateFence(llvm::AtomicOrdering::Release, workgroup);
    builder.CreateIntrinsic(llvm::Intrinsic::amdgcn_s_barrier, {});
    builder.CreateFence(llvm::AtomicOrdering::Acquire, workgroup);
  }

  llvm::Value* create_lane_id(llvm::IRBuilder<>& builder) const override {
    llvm::Value* all = builder.getInt32(~0U);
    llvm::Value* low = builder.CreateIntrinsic(llvm::Intrinsic::amdgcn_mbcnt_lo, {all, builder.getInt32(0)});
    return wave_ == 32 ? low : builder.CreateIntrinsic(llvm::Intrinsic::amdgcn_mbcnt_hi, {all, low});
  }

  void create_pause(llvm::IRBuilder<>& builder) const override {
    builder.CreateIntrinsic(llvm::Intrinsic::amdgcn_s_sleep, builder.getInt32(32));
  }

  llvm::Value* create_shuffle(llvm::IRBuilder<>& builder, llvm::Value* value,
                              llvm::Value* lane) const override {
    if (const unsigned major = llvm::AMDGPU::getIsaVersion(processor_).Major;
        major > 7 && (wave_ == 32 || major != 10))
      return builder.CreateIntrinsic(llvm::Intrinsic::amdgcn_wave_shuffle, value->getType(), {value, lane});
    // gfx7 has no permute. gfx10's stays within its half of a wave of 64, with no way to swap the halves.
    llvm::Value* result = value;
    for (const unsigned source : llvm::seq(wave_))
      result =
          builder.CreateSelect(builder.CreateICmpEQ(lane, builder.getInt32(source)),
                               builder.CreateIntrinsic(llvm::Intrinsic::amdgcn_readlane, value->getType(),
                                                       {value, builder.getInt32(source)}),
                               result);
    return result;
  }

  llvm::Value* create_ballot(llvm::IRBuilder<>& builder, llvm::Value* vote) const override {
    return builder.CreateIntrinsic(llvm::Intrinsic::amdgcn_ballot, builder.getIntNTy(wave_), vote);
  }

private:
  /// ROCm ships a file for each value of these, but none for a chip newer than itself.
  void define_library_controls(llvm::Module& module) const {
    const llvm::AMDGPU::IsaVersion isa = llvm::AMDGPU::getIsaVersion(processor_);
    const std::initializer_list<std::pair<const char*, unsigned>> controls{
        {"__oclc_finite_only_opt", 0},
        {"__oclc_unsafe_math_opt", 0},
        {"__oclc_daz_opt", 0},
        {"__oclc_correctly_rounded_sqrt32", 1},
        {"__oclc_wavefrontsize64", wave_ == 64},
        {"__oclc_wavefrontsize_log2", std::countr_zero(wave_)},
        {"__oclc_ABI_version", version_},
        {"__oclc_ISA_version", (isa.Major * 1000) + (isa.Minor * 100) + isa.Stepping}};
    for (const auto& [name, value] : controls)
      if (llvm::GlobalVariable* control = module.getNamedGlobal(name)) {
        control->setInitializer(llvm::ConstantInt::get(control->getValueType(), value));
        control->setLinkage(llvm::GlobalValue::InternalLinkage);
      }
  }

  std::string processor_;
  unsigned wave_;
  unsigned version_;
  std::string features_;
  llvm::TargetMachine& machine_;
};

} // namespace

std::unique_ptr<CodeTarget> make_gcn_target(const Target& target, const Options& options) {
  return std::make_unique<GcnTarget>(target, options);
}

} // namespace kiln::compiler

// NVIDIA. The image is PTX of the oldest version that has the chip and `nanosleep`, so that old drivers take
// it.
#include "passes/math.hpp"
#include "targets/external_tools.hpp"
#include "targets/gpu.hpp"
#include "targets/kernel_builder.hpp"
#include "targets/machine.hpp"
#include "targets/ptx_approximations.hpp"
#include "targets/toolkits.hpp"

#include <kiln/error.hpp>

#include <fmt/core.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

namespace kiln::compiler {
namespace {

/// The operation and type of the `atom` instruction for `atomic`, or empty where LLVM uses a loop.
std::string atom_suffix(const llvm::AtomicRMWInst& atomic) {
  using Atomic = llvm::AtomicRMWInst;
  const unsigned bits = atomic.getDataLayout().getTypeSizeInBits(atomic.getType());
  if ((bits != 32 && bits != 64) || atomic.getType()->isVectorTy())
    return {};
  static const llvm::SmallDenseMap<unsigned, const char*> names{
      {Atomic::Xchg, "exch.b"}, {Atomic::Add, "add.u"},  {Atomic::Sub, "add.u"}, {Atomic::And, "and.b"},
      {Atomic::Or, "or.b"},     {Atomic::Xor, "xor.b"},  {Atomic::Max, "max.s"}, {Atomic::Min, "min.s"},
      {Atomic::UMax, "max.u"},  {Atomic::UMin, "min.u"}, {Atomic::FAdd, "add.f"}};
  const char* name = names.lookup(atomic.getOperation());
  return name ? fmt::format("{}{}", name, bits) : "";
}

/// LLVM emits every `atom` as relaxed and for the device alone, whatever order and scope were asked for.
void keep_order_and_scope(llvm::AtomicRMWInst& atomic) {
  llvm::IRBuilder<> builder(&atomic);
  if (atomic.getOperation() == llvm::AtomicRMWInst::FSub) {
    atomic.setOperation(llvm::AtomicRMWInst::FAdd);
    atomic.setOperand(1, builder.CreateFNeg(atomic.getValOperand()));
  }
  const llvm::AtomicOrdering order = atomic.getOrdering();
  const llvm::SyncScope::ID scope = atomic.getSyncScopeID();
  const bool is_sequential = order == llvm::AtomicOrdering::SequentiallyConsistent;
  atomic.setOrdering(llvm::AtomicOrdering::Monotonic);
  if (llvm::isReleaseOrStronger(order))
    builder.CreateFence(is_sequential ? order : llvm::AtomicOrdering::Release, scope);
  if (llvm::isAcquireOrStronger(order))
    llvm::IRBuilder<>(atomic.getNextNode()).CreateFence(llvm::AtomicOrdering::Acquire, scope);

  const std::string suffix = atom_suffix(atomic);
  if (scope != llvm::SyncScope::System || suffix.empty())
    return;
  llvm::Value* operand = atomic.getValOperand();
  if (atomic.getOperation() == llvm::AtomicRMWInst::Sub)
    operand = builder.CreateNeg(operand);
  llvm::InlineAsm* instruction = llvm::InlineAsm::get(
      llvm::FunctionType::get(atomic.getType(), {builder.getPtrTy(), atomic.getType()}, false),
      fmt::format("atom.relaxed.sys.{} $0, [$1], $2;", suffix),
      suffix.ends_with("32") ? "=r,l,r,~{memory}" : "=l,l,l,~{memory}", true);
  replace_and_erase(atomic, builder.CreateCall(instruction, {atomic.getPointerOperand(), operand}));
}

/// The code generator copies a parameter whose address escapes, and would then take an invariant load of
/// the copy to come before the copying.
void unmark_parameter_loads(llvm::Module& module) {
  for (llvm::LoadInst* load : instructions_of<llvm::LoadInst>(module)) {
    llvm::SmallVector<const llvm::Value*> objects;
    llvm::getUnderlyingObjects(load->getPointerOperand(), objects, nullptr, 0);
    if (llvm::any_of(objects, llvm::IsaPred<llvm::Argument>))
      load->setMetadata(llvm::LLVMContext::MD_invariant_load, nullptr);
  }
}

class PtxTarget final : public GpuTarget {
public:
  explicit PtxTarget(const Target& target)
      : processor_(target.processor),
        machine_(target_machine("nvptx64-nvidia-cuda", processor_, target.capability() < 75 ? "+ptx63" : "")),
        architecture_(target.capability()) {
    if (architecture_ < oldest_capability)
      throw CompileError(
          fmt::format("target '{}' is too old: Kiln needs sm_{} or later", processor_, oldest_capability));
  }

  [[nodiscard]] llvm::TargetMachine& machine() const override { return machine_; }
  [[nodiscard]] ScopeNames scope_names() const override { return {"block", "device", ""}; }
  [[nodiscard]] unsigned wave_size() const override { return 32; }
  [[nodiscard]] std::uint32_t max_static_shared_bytes() const override { return 48 << 10; }

  void legalize(Unit& unit) const override {
    for (llvm::AtomicRMWInst* atomic : instructions_of<llvm::AtomicRMWInst>(unit.module))
      keep_order_and_scope(*atomic);
    const auto symbol = [&](llvm::StringRef name, bool is_float) {
      const bool is_fast =
          is_float && unit.flags.approximates &&
          llvm::is_contained({"sin", "cos", "tan", "exp", "exp10", "log", "log2", "log10", "pow"}, name);
      return ((is_fast ? "__nv_fast_" : "__nv_") + name + (is_float ? "f" : "")).str();
    };
    link_math(unit, {.symbol = symbol,
                     .open = [&](llvm::StringRef needed) { return libdevice_file().open(needed, unit); }});
    answer_libdevice_queries(unit.module);
  }

  /// The assembler is an optimiser too, and takes time in proportion to its input. So this is a fraction
  /// of O3, and leaves most loops of unknown length for the assembler to unroll.
  [[nodiscard]] std::string optimization_pipeline(const Unit& unit) const override {
    return fmt::format(
        "always-inline,function("
        "sroa,nvvm-intr-range,early-cse<memssa>,combine,simplifycfg,reassociate,"
        "loop-mssa(loop-rotate,licm,simple-loop-unswitch),loop(indvars,loop-deletion,loop-unroll-full),"
        "sroa,gvn,sccp,correlated-propagation,combine,dse,adce,simplifycfg,"
        "loop-simplify,lcssa,version-checked-loops,simplifycfg,loop-unroll<O3;no-runtime>,"
        "loop-simplify,lcssa,{},combine,div-rem-pairs,simplifycfg,check-stream),globaldce",
        unit.facts.launch ? "unroll-small-loops<variant>" : "unroll-small-loops");
  }

  void after_optimization(Unit& unit) const override {
    unmark_parameter_loads(unit.module);
    if (!unit.options.fast_math)
      hide_constants_from_assembler(unit.module);
  }

  std::string emit(Unit& unit, Output output) const override {
    const std::string ptx = generate_code(unit.module, machine_, llvm::CodeGenFileType::AssemblyFile);
    return output == Output::object ? assemble_ptx(ptx, processor_, unit.is_device_function).cubin : ptx;
  }

protected:
  llvm::Function& declare(Unit& unit, llvm::Type* parameters) const override {
    llvm::Function& kernel = declare_kernel(unit.module, 0);
    kernel.setCallingConv(llvm::CallingConv::PTX_Kernel);
    kernel.addParamAttr(0, llvm::Attribute::getWithByValType(kernel.getContext(), parameters));
    // A block of this many can always have its registers, and any bound makes the assembler spill sooner.
    constexpr unsigned always_fit = 256;
    if (unit.options.max_threads != 0 || (unit.info.max_threads > always_fit && unit.facts.launch &&
                                          !llvm::is_contained(unit.facts.launch->block, 0)))
      kernel.addFnAttr("nvvm.maxntid", std::to_string(unit.info.max_threads));
    if (unit.options.max_registers != 0)
      kernel.addFnAttr("nvvm.maxnreg", std::to_string(unit.options.max_registers));
    return kernel;
  }

  [[nodiscard]] llvm::Intrinsic::ID thread_id(unsigned dimension) const override {
    using namespace llvm::Intrinsic;
    return std::array{nvvm_read_ptx_sreg_tid_x, nvvm_read_ptx_sreg_tid_y,
                      nvvm_read_ptx_sreg_tid_z}[dimension];
  }

  [[nodiscard]] llvm::Intrinsic::ID block_id(unsigned dimension) const override {
    using namespace llvm::Intrinsic;
    return std::array{nvvm_read_ptx_sreg_ctaid_x, nvvm_read_ptx_sreg_ctaid_y,
                      nvvm_read_ptx_sreg_ctaid_z}[dimension];
  }

  llvm::Value* create_block_size(llvm::IRBuilder<>& builder, unsigned dimension) const override {
    using namespace llvm::Intrinsic;
    return builder.CreateIntrinsic(std::array{nvvm_read_ptx_sreg_ntid_x, nvvm_read_ptx_sreg_ntid_y,
                                              nvvm_read_ptx_sreg_ntid_z}[dimension],
                                   {});
  }

  llvm::Value* create_grid_size(llvm::IRBuilder<>& builder, unsigned dimension) const override {
    using namespace llvm::Intrinsic;
    return builder.CreateIntrinsic(std::array{nvvm_read_ptx_sreg_nctaid_x, nvvm_read_ptx_sreg_nctaid_y,
                                              nvvm_read_ptx_sreg_nctaid_z}[dimension],
                                   {});
  }

  /// Not the `aligned` form, which requires that no thread of a warp has returned.
  void create_barrier(llvm::IRBuilder<>& builder) const override {
    builder.CreateIntrinsic(llvm::Intrinsic::nvvm_barrier_cta_sync_all, builder.getInt32(0));
  }

  llvm::Value* create_lane_id(llvm::IRBuilder<>& builder) const override {
    return builder.CreateIntrinsic(llvm::Intrinsic::nvvm_read_ptx_sreg_laneid, {});
  }

  void create_pause(llvm::IRBuilder<>& builder) const override {
    builder.CreateIntrinsic(llvm::Intrinsic::nvvm_nanosleep, builder.getInt32(1000));
  }

  // These two name every lane, and wait for those that have not exited.
  llvm::Value* create_shuffle(llvm::IRBuilder<>& builder, llvm::Value* value,
                              llvm::Value* lane) const override {
    return builder.CreateIntrinsic(llvm::Intrinsic::nvvm_shfl_sync_idx_i32,
                                   {builder.getInt32(~0U), value, lane, builder.getInt32(wave_size() - 1)});
  }

  llvm::Value* create_ballot(llvm::IRBuilder<>& builder, llvm::Value* vote) const override {
    return builder.CreateIntrinsic(llvm::Intrinsic::nvvm_vote_ballot_sync, {builder.getInt32(~0U), vote});
  }

private:
  /// Left to LLVM, libdevice's square roots would be approximate.
  void answer_libdevice_queries(llvm::Module& module) const {
    for (llvm::CallInst* call : calls_to(module, "__nvvm_reflect")) {
      llvm::StringRef query;
      llvm::getConstantStringInfo(call->getArgOperand(0), query);
      const unsigned answer = query == "__CUDA_ARCH"
                                  ? architecture_ * 10
                                  : static_cast<unsigned>(query.starts_with("__CUDA_PREC_"));
      replace_and_erase(*call, llvm::ConstantInt::get(call->getType(), answer));
    }
  }

  std::string processor_;
  llvm::TargetMachine& machine_;
  unsigned architecture_;
};

} // namespace

std::unique_ptr<CodeTarget> make_ptx_target(const Target& target, const Options& options) {
  if (options.wavefront_size == 64)
    throw CompileError(fmt::format("{} has no wavefront size of 64", target.processor));
  return std::make_unique<PtxTarget>(target);
}

} // namespace kiln::compiler

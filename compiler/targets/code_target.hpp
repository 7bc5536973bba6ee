// What the pipeline asks of a target. The pipeline itself names no vendor.
#pragma once

#include "passes/passes.hpp"

#include <job/job.hpp>

#include <memory>
#include <string>

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace kiln::compiler {

class CodeTarget {
public:
  CodeTarget() = default;
  CodeTarget(const CodeTarget&) = delete;
  CodeTarget& operator=(const CodeTarget&) = delete;
  virtual ~CodeTarget() = default;

  [[nodiscard]] virtual llvm::TargetMachine& machine() const = 0;
  [[nodiscard]] virtual ScopeNames scope_names() const = 0;
  [[nodiscard]] virtual unsigned wave_size() const = 0;
  [[nodiscard]] virtual bool has_hardware_waves() const { return false; }
  [[nodiscard]] virtual std::uint32_t max_static_shared_bytes() const = 0;

  /// Reports what other targets can run, and this one cannot.
  virtual void report_missing_features(Unit& /*unit*/) const {}
  /// Fixes each result that the optimiser could change. See settle_arithmetic.hpp.
  virtual void settle_arithmetic(Unit& unit) const = 0;
  /// Adds the function that a back end launches, which runs `unit.thread`, and lowers the primitives that are
  /// left.
  virtual llvm::Function& add_kernel(Unit& unit) const = 0;
  /// Links the device libraries, and rewrites whatever the code generator would get wrong.
  virtual void legalize(Unit& unit) const = 0;
  /// Uses `Facts::values` and `Facts::launch`.
  virtual void specialize(Unit& unit) const = 0;
  /// As for `run_passes`.
  [[nodiscard]] virtual std::string optimization_pipeline(const Unit& unit) const = 0;
  /// For what needs to see where pointers come from.
  virtual void after_optimization(Unit& /*unit*/) const {}
  /// For any `output` but `Output::llvm`. Also notes the resources, where the output tells them.
  virtual std::string emit(Unit& unit, Output output) const = 0;
};

/// Each throws `CompileError` for a processor that LLVM does not know, or options that it cannot honour.
std::unique_ptr<CodeTarget> make_host_target(const Target& target, const Options& options);
std::unique_ptr<CodeTarget> make_ptx_target(const Target& target, const Options& options);
std::unique_ptr<CodeTarget> make_gcn_target(const Target& target, const Options& options);
std::unique_ptr<CodeTarget> make_spirv_target(const Options& options);

} // namespace kiln::compiler

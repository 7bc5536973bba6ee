#pragma once

#include "jit/compiled_kernel.hpp"
#include "jit/look_ahead.hpp"

#include <atomic>
#include <unordered_map>

namespace kiln::detail {

class ContextState;

/// The kernels that one thread has launched on a device, since its cache last evicted any or it was tuned.
struct LaunchedKernels {
  std::uint64_t changes = 0;
  std::unordered_map<Hash, std::shared_ptr<const CompiledKernel>> kernels;
  const decltype(kernels)::value_type* last = nullptr;
};

/// One device's kernels, up to a number. Threads that want the same kernel wait for one compile.
class KernelCache {
public:
  /// With a null device, kernels are compiled and not loaded.
  KernelCache(ContextState& context, DeviceState* device) : context_(context), device_(device) {}
  KernelCache(const KernelCache&) = delete;
  KernelCache& operator=(const KernelCache&) = delete;
  ~KernelCache() { entries_.clear(); }

  struct Lookup {
    std::shared_ptr<const CompiledKernel> kernel;
    bool is_hit = false;
  };

  /// Makes a kernel if `key` has none, or one whose headers have changed. A failure is not kept.
  Lookup get(const Hash& key, const MakeJob& make_job);
  /// The same for a kernel without headers, and with no lock once the thread has seen it. The result lasts
  /// until the thread's next call.
  const CompiledKernel& get_for_launch(const Hash& key, const MakeJob& make_job);

  /// Each kernel on the device does these as it comes and goes. The first returns its number.
  std::uint32_t enrol(const CompiledKernel& kernel);
  void withdraw(const CompiledKernel& kernel);
  void note_variants(const CompiledKernel& kernel);
  /// The kernels that have been noted.
  [[nodiscard]] std::vector<std::shared_ptr<const CompiledKernel>> with_variants() const;
  /// Empty for a number that no kernel has.
  [[nodiscard]] std::optional<KernelInfo> info_of(std::uint32_t number) const;
  [[nodiscard]] std::size_t compile_count() const { return compiles_; }

private:
  struct Entry {
    std::mutex making;
    std::shared_ptr<const CompiledKernel> kernel;
    std::uint64_t last_use = 0;
  };
  std::shared_ptr<Entry> entry_for(const Hash& key);
  Lookup get_with(const Hash& key, const MakeJob& make_job, const std::vector<Constant>& constants);

  ContextState& context_;
  DeviceState* device_;
  LookAhead look_ahead_;
  mutable std::mutex mutex_;
  std::unordered_map<Hash, std::shared_ptr<Entry>> entries_;
  std::uint64_t uses_ = 0;
  std::unordered_map<std::uint32_t, const CompiledKernel*> enrolled_;
  std::unordered_map<std::uint32_t, std::weak_ptr<const CompiledKernel>> with_variants_;
  std::uint32_t last_number_ = 0;
  std::atomic<std::size_t> compiles_ = 0;
  std::atomic<std::uint64_t> evictions_ = 0;
};

} // namespace kiln::detail

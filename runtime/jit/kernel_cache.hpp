#pragma once

#include "core/globals.hpp"

#include <backends/backend.hpp>
#include <job/hash.hpp>
#include <job/image.hpp>
#include <job/job.hpp>

#include <functional>
#include <memory>
#include <vector>

namespace kiln::detail {

class DeviceState;

/// Lives as long as the process.
struct CompiledKernel {
  Image image;
  Target target;
  /// Both are null for a kernel that was compiled for a device this machine lacks.
  DeviceState* device = nullptr;
  std::unique_ptr<backend::Program> program = {};
  std::uint32_t max_block_threads = 0;
  /// The Arrays inside the functor and the arguments.
  std::vector<const Field*> array_fields = {};
  /// From one up. A failure record names the kernel by this.
  std::uint32_t number = 0;
  double compile_milliseconds = 0;

  /// For `kiln::launch`, whose globals are the application's and so the same each time.
  mutable std::once_flag binds_globals = {};
  mutable Globals globals = {};
};

/// One device's kernels. Threads that want the same kernel wait for one compile; others do not wait at all.
class KernelCache {
public:
  /// With a null device, kernels are compiled and not loaded.
  explicit KernelCache(DeviceState* device);
  KernelCache(const KernelCache&) = delete;
  KernelCache& operator=(const KernelCache&) = delete;
  ~KernelCache();

  struct Lookup {
    const CompiledKernel* kernel;
    bool is_hit;
  };

  /// Compiles `make_job()` if `key` has no kernel, or one whose headers have changed. A failure is not kept.
  Lookup get(const Hash& key, const std::function<Job()>& make_job);

  /// Null for a number that no kernel has.
  [[nodiscard]] const CompiledKernel* kernel_numbered(std::uint32_t number) const;
  [[nodiscard]] std::size_t compile_count() const;

private:
  const CompiledKernel& compile(const Job& job);

  struct Tables;
  DeviceState* device_;
  std::unique_ptr<Tables> tables_;
};

} // namespace kiln::detail

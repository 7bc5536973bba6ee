#pragma once

#include "core/globals.hpp"

#include <backends/backend.hpp>
#include <job/image.hpp>
#include <job/job.hpp>

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace kiln::detail {

class DeviceState;

/// Called only on a miss, since a job holds all of its code.
using MakeJob = std::function<Job()>;

/// An image, and the program that a back end has made of it.
struct LoadedImage {
  Image image;
  /// Null for a kernel that was compiled for a device this machine lacks.
  std::unique_ptr<backend::Program> program = {};
  bool was_compiled = false;
  double milliseconds = 0;
};

/// Its device's cache shares it with the handles. The last to let go waits for its launches, and unloads it.
struct CompiledKernel : LoadedImage, std::enable_shared_from_this<CompiledKernel> {
  CompiledKernel(LoadedImage loaded, Target for_target, DeviceState* on_device);
  CompiledKernel(const CompiledKernel&) = delete;
  CompiledKernel& operator=(const CompiledKernel&) = delete;
  ~CompiledKernel();

  /// The kernel to launch with this argument block: one that knows more about it, or else this one.
  const CompiledKernel& variant_for(const std::byte* arguments, const MakeJob& make_job) const;

  Target target;
  /// Null if `program` is.
  DeviceState* device;
  std::uint32_t max_block_threads = 0;
  /// The Arrays, Spans and pointers inside the functor and the arguments.
  std::vector<const Field*> inner_pointers;
  /// From one up. A failure record names the kernel by this.
  std::uint32_t number = 0;

  /// For `kiln::launch`, whose globals are the application's and so the same each time.
  mutable std::once_flag binds_globals;
  mutable Globals globals;

private:
  [[nodiscard]] std::unique_ptr<const CompiledKernel> make_variant(const Job& job) const;

  mutable std::mutex variants_mutex_;
  /// By which of `KernelInfo::atomic_pointers` are in device memory. Null where none could be made.
  mutable std::map<std::uint64_t, std::unique_ptr<const CompiledKernel>> variants_;
};

} // namespace kiln::detail

#pragma once

#include "core/globals.hpp"
#include "jit/loaded_image.hpp"
#include "variants/automatic.hpp"
#include "variants/required.hpp"

#include <kiln/kernel.hpp>

#include <memory>
#include <mutex>
#include <vector>

namespace kiln::detail {

class DeviceState;

/// Its device's cache shares it with the handles. The last to let go waits for its launches, and unloads it.
struct CompiledKernel : LoadedImage, std::enable_shared_from_this<CompiledKernel> {
  CompiledKernel(LoadedImage loaded, Target for_target, DeviceState* on_device);
  CompiledKernel(const CompiledKernel&) = delete;
  CompiledKernel& operator=(const CompiledKernel&) = delete;
  ~CompiledKernel();

  [[nodiscard]] std::optional<Resources> resources() const;

  /// This kernel's own job, for a variant to add facts to.
  [[nodiscard]] Job job_for_variant(const MakeJob& make_job) const;
  /// False if a header has been edited since this kernel was made.
  [[nodiscard]] bool accepts_variant(const LoadedImage& variant) const;
  /// Adds its variants and theirs.
  void list_variants(std::vector<Variant>& list) const;
  [[nodiscard]] Variant as_variant() const;

  Target target;
  /// Null if `program` is.
  DeviceState* device;
  std::uint32_t max_block_threads = 0;
  /// For independent threads. A power of two.
  std::uint32_t preferred_block_threads = 0;
  /// The Arrays, Spans and pointers inside the functor and the arguments.
  std::vector<const Field*> inner_pointers;
  /// From one up. A failure record names the kernel by this.
  std::uint32_t number = 0;
  /// Launches from several threads at once may count as one.
  mutable std::atomic<std::uint64_t> launches = 0;

  /// For `kiln::launch`, whose globals are the application's and so the same each time.
  mutable std::once_flag binds_globals;
  mutable Globals globals;

  mutable RequiredVariants required{*this};
  mutable AutomaticVariants automatic{*this};
};

} // namespace kiln::detail

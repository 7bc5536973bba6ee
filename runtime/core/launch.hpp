#pragma once

#include "jit/kernel_cache.hpp"

#include <kiln/arg.hpp>
#include <kiln/shape.hpp>

#include <span>

namespace kiln::detail {

/// What a `Kernel` holds.
struct BoundKernel {
  /// The kernel's device, or the one that was current if it has none.
  std::shared_ptr<DeviceState> home;
  std::shared_ptr<const CompiledKernel> compiled;
  MakeJob make_job;
  std::shared_ptr<const void> functor;
  Globals globals;
};

/// Every launch comes through here. With Arrays and numbers alone, it neither allocates nor takes a lock that
/// other streams need.
void launch_kernel(const CompiledKernel& kernel, const MakeJob& make_job, const Shape& shape,
                   std::span<const ArgumentView> arguments, const void* functor, const Globals& globals);

} // namespace kiln::detail

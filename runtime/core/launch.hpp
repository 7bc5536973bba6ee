#pragma once

#include "jit/kernel_cache.hpp"

#include <kiln/arg.hpp>
#include <kiln/shape.hpp>

#include <span>

namespace kiln::detail {

/// What a `Kernel` holds.
struct BoundKernel {
  std::shared_ptr<const CompiledKernel> compiled;
  MakeJob make_job;
  std::shared_ptr<const void> functor;
  Globals globals;
};

/// Every launch comes through here. It neither allocates nor takes a lock that other streams need,
/// unless the arguments are large enough to spill, or the kernel has variants.
void launch_kernel(const CompiledKernel& kernel, const MakeJob& make_job, const Shape& shape,
                   const void* functor, const Globals& globals, std::span<const ArgumentView> arguments);

} // namespace kiln::detail

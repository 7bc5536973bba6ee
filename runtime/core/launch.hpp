#pragma once

#include "jit/kernel_cache.hpp"

#include <kiln/arg.hpp>
#include <kiln/shape.hpp>

#include <span>

namespace kiln::detail {

/// Every launch comes through here. It neither allocates nor takes a lock that other streams need,
/// unless the arguments are large enough to spill.
void launch_kernel(const CompiledKernel& kernel, const Shape& shape, const void* functor,
                   std::span<const ArgumentView> arguments);

} // namespace kiln::detail

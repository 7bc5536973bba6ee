#pragma once

#include "jit/kernel_cache.hpp"

#include <kiln/arg.hpp>

#include <span>

namespace kiln::detail {

/// Checks the arguments against the kernel's signature and device, and writes its argument block and its raw
/// pointers' reaches. Throws `Error` with the cause alone.
void pack_arguments(const CompiledKernel& kernel, const void* functor,
                    std::span<const ArgumentView> arguments, StreamState& stream, std::byte* block,
                    Reaches& reaches);

} // namespace kiln::detail

// Where a finished kernel function's values come from in its parameter.
#pragma once

#include <job/image.hpp>

#include <llvm/IR/Instructions.h>

#include <optional>

namespace kiln::compiler {

/// Where `value` was loaded from, as if the argument block always came right after the `abi::LaunchHeader`.
std::optional<std::uint32_t> parameter_offset(const llvm::Value* value, const KernelInfo& info);
/// Where in the argument block `value` was loaded from.
std::optional<std::uint32_t> argument_offset(const llvm::Value* value, const KernelInfo& info);

/// The pointers in the argument block that `address` may come from. Empty if it may come from elsewhere.
std::vector<std::uint32_t> origins_of(const llvm::Value* address, const KernelInfo& info);

} // namespace kiln::compiler

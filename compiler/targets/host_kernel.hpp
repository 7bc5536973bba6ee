#pragma once

#include "passes/unit.hpp"

namespace kiln::compiler {

/// Adds the `abi::CpuKernel` that runs `unit.thread` in loops over its `abi::CpuWork`.
llvm::Function& add_host_kernel(Unit& unit);

} // namespace kiln::compiler

#pragma once

#include "passes/ir_utilities.hpp"
#include "passes/unit.hpp"

namespace kiln::compiler {

using FillHeader = llvm::function_ref<void(llvm::IRBuilder<>&, const StructAccess& header)>;

/// Replaces `kernel` by a function with a C signature, which builds the kernel's parameter on its stack.
/// Numbers and pointers pass by value. Anything else passes by pointer, and such a result comes first.
llvm::Function& wrap_as_device_function(Unit& unit, llvm::Function& kernel, FillHeader fill_header);

} // namespace kiln::compiler

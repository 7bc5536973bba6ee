#pragma once

#include "passes/unit.hpp"

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace kiln::compiler {

/// Makes the next code generation count the stack for recursion and indirect calls in the kernel's fixed
/// size.
void reserve_gcn_stack(const Unit& unit, llvm::TargetMachine& machine);

/// Says in a linked code object that the fixed size is all of it.
void declare_gcn_stack_fixed(std::string& code_object, const std::string& symbol);

} // namespace kiln::compiler

#pragma once

#include "passes/unit.hpp"

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace kiln::compiler {

/// Chooses between the hardware's instruction and a compare-and-swap loop for each atomic operation.
void choose_gcn_atomics(Unit& unit, const llvm::TargetMachine& machine);

} // namespace kiln::compiler

// The steps of the SPIR-V target. Each has a file of its name.
#pragma once

#include "passes/unit.hpp"

namespace kiln::compiler::spirv {

/// Reports what OpenCL lacks.
void check_features(Unit& unit);

llvm::Function& add_kernel(Unit& unit);

// The rest come after optimisation, and leave only what LLVM's back end translates faithfully.

/// Leaves read-modify-writes of integers, and fences that name the memory that they order.
void lower_atomics(llvm::Function& kernel);
/// Leaves integers of 1, 8, 16, 32 and 64 bits, and the operations on them that every driver has.
void lower_integers(llvm::Function& kernel);

// The parts of that.
void split_wide_integers(llvm::Function& kernel);
/// Those whose result or an operand matches. Each comes after its operands, but for a phi.
std::vector<llvm::Instruction*> instructions_with(llvm::Function& kernel,
                                                  bool (*matches)(const llvm::Value*));
void erase_together(llvm::ArrayRef<llvm::Instruction*> instructions);
[[noreturn]] void refuse_width(const llvm::Instruction& instruction);

/// Gives each variable its storage class, and makes every other pointer generic.
void assign_storage(Unit& unit, llvm::Function& kernel);

/// SPIR-V's numbers.
inline constexpr unsigned workgroup_scope = 2;
inline constexpr unsigned shared_and_global_memory = 0x300;

} // namespace kiln::compiler::spirv

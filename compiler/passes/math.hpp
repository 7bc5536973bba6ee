// <cmath> in kernels. The CPU calls the host's libm; a GPU's target names the library that stands in for it.
#pragma once

#include "passes/unit.hpp"

#include <llvm/ADT/STLFunctionalExtras.h>

#include <memory>
#include <string>

namespace kiln::compiler {

/// Whether this is a declaration of a libm function that every target has.
bool is_math_function(const llvm::Function& function);
/// Whether it calls a function or intrinsic of those whose last bits depend on who computes them.
bool is_inexact_math(const llvm::Instruction& instruction);

/// Whether this is a declaration that no target will supply.
bool is_host_only(const llvm::Function& function);

/// Whether `name`, such as `sin`, is that of such a function for double.
bool is_math_name(llvm::StringRef name);

struct MathLibrary {
  /// The library's symbol for a function such as `sin`, in single or double precision.
  llvm::function_ref<std::string(llvm::StringRef name, bool is_float)> symbol;
  /// Called only if the kernel needs the library, with one function that it needs.
  llvm::function_ref<std::unique_ptr<llvm::Module>(llvm::StringRef needed)> open;
};

/// Sends every libm call to the library, and every intrinsic that a GPU would approximate or reject.
void link_math(Unit& unit, const MathLibrary& library);

/// The same for a library that the driver has, and that takes the parameters of C's. It has a symbol for each
/// name and type, and an empty one for a function that it lacks.
void call_driver_math(
    Unit& unit, llvm::function_ref<std::string(llvm::StringRef name, const llvm::FunctionType& type)> symbol);

} // namespace kiln::compiler

// A variant must compute the same bits as the general kernel, although the optimiser sees more constants in
// it. So every choice that LLVM is free to make about a result is made first.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/IR/Module.h>

namespace kiln::compiler {

/// Fuses each multiplication and addition that may be, or else none, and forbids any later fusing.
void settle_contraction(llvm::Module& module, bool fuses);

/// Keeps LLVM from evaluating these instructions itself, should their operands become constants.
void keep_from_folding(llvm::Module& module, llvm::function_ref<bool(const llvm::Instruction&)> is_inexact);

/// To LLVM, one that overflows has any result.
bool is_conversion_to_integer(const llvm::Instruction& instruction);
/// Gives those results instead, as x86 does, in a form that still vectorises.
void define_overflowing_conversions(llvm::Module& module);

} // namespace kiln::compiler

#pragma once

#include <llvm/IR/Module.h>

namespace kiln::compiler {

/// The assembler evaluates an approximate instruction on constants itself, and not as the hardware would.
/// This mixes each operand that it might know with a zero that it cannot.
void hide_constants_from_assembler(llvm::Module& module);

} // namespace kiln::compiler

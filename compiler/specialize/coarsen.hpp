#pragma once

#include "specialize/specialize.hpp"

namespace kiln::compiler {

enum class Spacing : bool { adjacent, a_block_apart };

/// Makes each of the hardware's threads run the kernel for `factor` ids in x, one after another.
void coarsen(const Unit& unit, llvm::Function& kernel, IdIntrinsics ids, unsigned factor, Spacing spacing);

/// Removes what `mark_position` added.
void unmark_positions(llvm::Function& kernel);

} // namespace kiln::compiler

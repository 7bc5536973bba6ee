#pragma once

#include <llvm/IR/Function.h>

namespace kiln::compiler {

/// Writes each address that is a fixed distance from an earlier one in its block as just that, so that equal
/// and neighbouring accesses are seen to be.
void share_addresses(llvm::Function& kernel);

} // namespace kiln::compiler

// Where a wave's lanes run one after another, those that take different paths must still meet as a GPU's do.
#pragma once

#include <vector>

namespace llvm {
class CallInst;
class Function;
} // namespace llvm

namespace kiln::compiler {

/// The shuffles and ballots of `thread`, in an order such that the lanes at an earlier one can catch up with
/// those at a later one. To that end it adds one to the end of each loop in which some lanes could run ahead.
std::vector<llvm::CallInst*> order_wave_operations(llvm::Function& thread);

} // namespace kiln::compiler

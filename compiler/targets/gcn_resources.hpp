#pragma once

#include <kiln/resources.hpp>

#include <string_view>

namespace llvm {
class MCSubtargetInfo;
} // namespace llvm

namespace kiln::compiler {

/// The most shared memory that a block can have.
std::uint32_t gcn_shared_bytes(const llvm::MCSubtargetInfo& chip);

/// From the metadata of a code object with one kernel.
Resources read_gcn_resources(std::string_view code_object, const llvm::MCSubtargetInfo& chip);

} // namespace kiln::compiler

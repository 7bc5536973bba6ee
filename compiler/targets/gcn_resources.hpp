#pragma once

#include <kiln/resources.hpp>

#include <string>
#include <string_view>

namespace llvm {
class MCSubtargetInfo;
} // namespace llvm

namespace kiln::compiler {

inline constexpr const char* gcn_triple = "amdgcn-amd-amdhsa";

/// The most shared memory that a block can have.
std::uint32_t gcn_shared_bytes(const llvm::MCSubtargetInfo& chip);

struct GcnKernel {
  std::string symbol;
  std::string target;
  unsigned wave_size = 0;
  Resources resources;
};

bool is_code_object(std::string_view bytes);
/// From the metadata of a code object's first kernel. Throws `CompileError`.
GcnKernel read_gcn_kernel(std::string_view code_object);
const llvm::MCSubtargetInfo& gcn_chip(const GcnKernel& kernel);

} // namespace kiln::compiler

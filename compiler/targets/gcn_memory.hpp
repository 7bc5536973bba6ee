#pragma once

namespace llvm {
class Module;
} // namespace llvm

namespace kiln::compiler {

inline constexpr unsigned gcn_constant_address_space = 4;

/// Host IR has one address space. This moves locals and constants to AMD's, with casts back for their users.
void assign_gcn_address_spaces(llvm::Module& module);

} // namespace kiln::compiler

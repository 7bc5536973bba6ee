#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <string>

namespace kiln::compiler {

/// What `work` returns in a copy of this process. Throws `CompileError` if that fails.
std::string in_child(llvm::function_ref<std::string()> work);

} // namespace kiln::compiler

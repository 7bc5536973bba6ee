#pragma once

#include <string>
#include <string_view>

namespace kiln::compiler {

/// The functions of an AMD code object or of a shared object for the CPU. Throws `CompileError`.
std::string disassemble(std::string_view image);

} // namespace kiln::compiler

// What the one executable can be. Each returns the exit status.
#pragma once

#include <span>

namespace kiln::tool {

/// `kiln-c++`: Clang, with Kiln's headers and library, embedding the kernels that it finds.
int run_cxx(std::span<char*> arguments);
/// `kiln worker`: compiles the jobs that arrive on the socket that is its standard input.
int run_worker();
/// `kiln compile` and `kiln devices`.
int run_command_line(std::span<char*> arguments);

} // namespace kiln::tool

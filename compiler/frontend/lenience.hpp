#pragma once

#include <clang/Frontend/CompilerInstance.h>

namespace kiln::compiler {

/// Lets pass what nvcc does, and what CUDA kernels therefore have.
void be_as_lenient_as_nvcc(clang::CompilerInstance& compiler);

} // namespace kiln::compiler

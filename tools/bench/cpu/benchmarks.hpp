// Those that need no GPU. Each prints a Markdown table, and throws if a result is wrong.
#pragma once

#include "suite.hpp"

namespace bench {

void cpu_kernels(const std::vector<Case>& cases);
void opencl_kernels(const std::vector<Case>& cases);
void compile_scaling();
void build_cost();

} // namespace bench

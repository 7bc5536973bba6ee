// Each prints a Markdown table, and throws if a result is wrong.
#pragma once

#include "suite.hpp"

namespace bench {

void compile_time(const std::vector<Case>& cases);
void launch_cost();
void kernel_time(const std::vector<Case>& cases);

} // namespace bench

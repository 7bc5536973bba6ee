// Each prints a Markdown table, and throws if a result is wrong.
#pragma once

#include "suite.hpp"

namespace bench {

void compile_time(const std::vector<Case>& cases);
void module_compile();
void library_compile();
void warm_start(const std::vector<Case>& cases);
/// What each new process of `warm_start` does. It prints its time alone.
void first_launch(const std::string& contender, const Case& kernel);
void launch_cost();
void services();
void algorithms();
void pool();
void kernel_time(const std::vector<Case>& cases);

} // namespace bench

#pragma once

#include <string>

namespace test {

/// The source of `unsigned long compute(unsigned long x, unsigned long u, const unsigned* table)`, where
/// `table` has 64 elements. It has no undefined behaviour and rounds nothing, so every compiler must agree on
/// its result.
std::string random_function(unsigned seed);

} // namespace test

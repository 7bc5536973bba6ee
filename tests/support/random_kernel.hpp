#pragma once

#include <string>
#include <vector>

namespace test {

/// The source of `kernel(int n, int width, int r, float a, float b, table, x, y, z)`, whose last four are
/// Spans of floats. It reads `table` anywhere, and the others only at its own index, so those may coincide.
std::string random_kernel(unsigned seed);

inline std::vector<std::string> random_kernel_types() {
  const std::string input = "kiln::Span<const float>";
  const std::string output = "kiln::Span<float>";
  return {"int", "int", "int", "float", "float", input, input, output, output};
}

} // namespace test

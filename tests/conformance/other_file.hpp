// Declared here, and defined in a file that launches nothing.
#pragma once

#include <kiln/device.hpp>

#include <array>

namespace test {

extern kiln::Global<int> calls_in_other_file;
extern const std::array<int, 3> table_in_other_file;

int collatz_steps(int n);
/// Defined by the tests, which the other file calls back.
int collatz_next(int n);

class Ramp {
public:
  explicit Ramp(int slope);
  [[nodiscard]] int at(kiln::Span<const int> values, int index) const;

private:
  int slope_;
};

} // namespace test

#include "conformance/other_file.hpp"

namespace test {

kiln::Global<int> calls_in_other_file;
const std::array<int, 3> table_in_other_file{5, 6, 7};

int collatz_steps(int n) { return n <= 1 ? 0 : 1 + collatz_steps(collatz_next(n)); }

Ramp::Ramp(int slope) : slope_(slope) {}

int Ramp::at(kiln::Span<const int> values, int index) const {
  kiln::atomic_add(&*calls_in_other_file, 1);
  return slope_ * values[index];
}

} // namespace test

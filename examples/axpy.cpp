// One kernel, launched in each way that Kiln has. Run it in this directory, or pass the path of axpy.hpp.
#include "axpy.hpp"

#include <kiln/kiln.hpp>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <vector>

int main(int argc, char** argv) try {
  const std::vector<float> ones(1 << 20, 1.F);
  const kiln::Array<float> x(ones);
  const kiln::Array<float> y(ones);

  // Function + types -> compiled kernel.
  const auto axpy = kiln::function(Axpy{}, kiln::types<float, kiln::Span<const float>, kiln::Span<float>>);
  axpy(kiln::threads(y.size()), 2.F, x, y);

  // The same with the types deduced, and with a lambda.
  kiln::launch(kiln::threads(y.size()), Axpy{}, 6.F, x, y);
  kiln::launch(kiln::threads(y.size()), [=] {
    const auto i = kiln::global_id();
    y[i] = std::sqrt(y[i]);
  });

  // Source and types chosen at run time.
  const auto source = kiln::Source::file(argc > 1 ? argv[1] : "axpy.hpp");
  const auto late = kiln::function(source, "Axpy", {"float", "kiln::Span<const float>", "kiln::Span<float>"});
  late(kiln::threads(y.size()), 2.F, x, y);

  const std::vector<float> result = y.to_vector();
  std::cout << "sqrt(1 + 2 + 6) + 2 = " << result.front() << " on " << kiln::Device::current().name() << '\n';
  return std::ranges::all_of(result, [](float value) { return value == 5.F; }) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

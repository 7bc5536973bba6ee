// What kiln-c++ adds to a build. Plain Clang gets the same file, and leaves its kernels uncaptured.
#include "cpu/benchmarks.hpp"
#include "measure.hpp"
#include "support/process.hpp"

#include <fmt/core.h>

namespace bench {

void build_cost() {
  const test::TemporaryDirectory directory;
  std::string many = "#include <kiln/kiln.hpp>\n#include <cmath>\n";
  for (int number = 0; number < 100; ++number)
    many += fmt::format("void f{0}(kiln::Array<float> y) {{ kiln::launch(kiln::threads(y.size()), [=] {{ "
                        "const auto i = kiln::global_id(); y[i] = std::sin(y[i]) * {0}; }}); }}\n",
                        number);
  fmt::print("\n## Compiling a host file at -O2\n\n| File | clang++, s | kiln-c++, s | Added |\n| --- | --: "
             "| --: | --: |\n");
  for (const auto& [name, file] : {std::pair("`examples/axpy.cpp`", test::example("axpy.cpp")),
                                   {"100 lambdas", directory.write("many.cpp", many)}}) {
    const auto with = [&](const std::string& compiler) {
      return [&, compiler] {
        return seconds_of([&] {
          test::output_of({compiler, "-std=c++20", "-O2", "-D__KILN__", "-isystem",
                           test::prefix() / "include", "-c", file, "-o", directory / "file.o"});
        });
      };
    };
    const std::vector<double> times = medians(3, {with("clang++-22"), with(test::tool("kiln-c++"))});
    fmt::print("| {} | {:.2f} | {:.2f} | {:.0f}% |\n", name, times[0], times[1],
               100 * ((times[1] / times[0]) - 1));
  }
}

} // namespace bench

// How compile time grows with a kernel, and with the number of kernels in a source.
#include "cpu/benchmarks.hpp"
#include "measure.hpp"

#include <kiln/kiln.hpp>

#include <fmt/core.h>

namespace bench {
namespace {

/// Each step has a loop, a branch, and checked accesses.
std::string kernel_text(const std::string& name, int steps) {
  std::string text = fmt::format("void {}(int n, kiln::Span<const float> x, kiln::Span<float> y) {{\n"
                                 "  const auto i = kiln::global_id();\n  float sum = 0;\n",
                                 name);
  for (int step = 1; step <= steps; ++step)
    text += fmt::format(
        "  for (int k = 0; k < n; ++k) sum += x[i * {0} + k] * {0}.5f;\n  if (sum > {0}) y[i + {0}] = sum;\n",
        step);
  return text + "}\n";
}

void compile(const kiln::Source& source, const std::string& name, const char* target) {
  kiln::function(source, name, {"int", "kiln::Span<const float>", "kiln::Span<float>"}, {.target = target});
}

} // namespace

void compile_scaling() {
  int serial = 0;
  fmt::print("\n## Compile time against a kernel's size, ms\n\n| Target | 2 loops | 20 loops | 200 loops "
             "|\n| --- | --: | --: | --: |\n");
  for (const char* target : {"sm_90", "gfx90a", "cpu"}) {
    const auto with = [&](int steps) {
      return [&, steps] {
        const std::string name = fmt::format("k{}", ++serial);
        return seconds_of([&] { compile(kiln::Source::text(kernel_text(name, steps)), name, target); });
      };
    };
    const std::vector<double> times = medians(3, {with(2), with(20)});
    fmt::print("| {} | {:.0f} | {:.0f} | {:.0f} |\n", target, times[0] * 1e3, times[1] * 1e3,
               with(200)() * 1e3);
    std::fflush(stdout);
  }

  fmt::print("\n## Compiling every kernel of one source to PTX\n\n| Kernels | Each, ms |\n| --: | --: |\n");
  for (const int kernels : {10, 100, 1000}) {
    std::string text;
    for (int number = 0; number < kernels; ++number)
      text += kernel_text(fmt::format("k{}", number), 2);
    const kiln::Source source = kiln::Source::text(text);
    const double seconds = seconds_of([&] {
      for (int number = 0; number < kernels; ++number)
        compile(source, fmt::format("k{}", number), "sm_90");
    });
    fmt::print("| {} | {:.1f} |\n", kernels, seconds * 1e3 / kernels);
    std::fflush(stdout);
  }
}

} // namespace bench

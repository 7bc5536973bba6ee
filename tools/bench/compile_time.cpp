#include "benchmarks.hpp"
#include "measure.hpp"
#include "peers.hpp"

#include <kiln/async.hpp>
#include <kiln/kiln.hpp>

#include <fmt/core.h>

namespace bench {

void compile_time(const std::vector<Case>& cases) {
  fmt::print("\n## Cold compile, source to loaded kernel\n\n| Kernel | NVRTC, ms | C++, ms | Speed-up | CUDA "
             "source, ms | Speed-up |\n"
             "| --- | --: | --: | --: | --: | --: |\n");
  std::array<std::vector<double>, 2> ratios;
  std::vector<double> first;
  const auto print = [](const std::string& name, const std::vector<double>& times) {
    fmt::print("| {} | {:.1f} | {:.1f} | {:.2f} | {:.1f} | {:.2f} |\n", name, times[0] * 1e3, times[1] * 1e3,
               times[0] / times[1], times[2] * 1e3, times[0] / times[2]);
  };
  for (const Case& kernel : cases) {
    const std::string source = kernel.source();
    if (source.find("#include") != std::string::npos)
      continue;
    const std::vector<std::string> types = kernel.types(false);
    // New text each time misses every cache.
    int serial = 0;
    const auto fresh = [&] { return fmt::format("{}// {}\n", source, ++serial); };
    const auto with_nvrtc = [&] {
      return seconds_of([&] { PeerKernel(compile_with_nvrtc(fresh()), kernel.name); });
    };
    const auto as_cpp = [&] {
      return seconds_of([&] { kiln::function(kiln::Source::text(fresh()), kernel.name, types); });
    };
    const auto as_cuda = [&] {
      return seconds_of([&] {
        kiln::function(kiln::Source::text(fresh(), {.dialect = kiln::Dialect::cuda}), kernel.name);
      });
    };
    if (first.empty())
      first = {with_nvrtc(), as_cpp(), as_cuda()};
    const std::vector<double> times = medians(11, {with_nvrtc, as_cpp, as_cuda});
    ratios[0].push_back(times[0] / times[1]);
    ratios[1].push_back(times[0] / times[2]);
    print(kernel.name, times);
  }
  if (first.empty())
    return;
  fmt::print("| **geomean** | | | **{:.2f}** | | **{:.2f}** |\n", geometric_mean(ratios[0]),
             geometric_mean(ratios[1]));
  print("first in the process, once", first);
}

void module_compile() {
  constexpr int count = 500;
  std::string text;
  for (int number = 0; number < count; ++number)
    text += fmt::format("extern \"C\" __global__ void k{0}(int n, const float* x, float* y) {{\n"
                        "  const int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                        "  if (i < n) y[i] = fmaxf(x[i] * {0}, x[i + {0}]);\n}}\n",
                        number);
  const double theirs = seconds_of([&] { PeerKernel(compile_with_nvrtc(text), "k0"); });
  const auto fresh = [&] { return kiln::Source::text(text += '\n', {.dialect = kiln::Dialect::cuda}); };
  const kiln::Source source = fresh();
  const double first = seconds_of([&] { kiln::function(source, "k0"); });
  const double rest = seconds_of([&] {
    for (const std::string& name : source.kernels())
      kiln::function(source, name);
  });
  const kiln::Source another = fresh();
  const double at_once = seconds_of([&] {
    std::vector<std::future<kiln::Kernel>> kernels;
    for (const std::string& name : another.kernels())
      kernels.push_back(kiln::function_async(another, name));
    for (std::future<kiln::Kernel>& kernel : kernels)
      kernel.get();
  });
  fmt::print("\n## A CUDA source of {} kernels, once\n\n| Until | NVRTC, ms | Kiln, ms | Speed-up |\n| --- | "
             "--: | --: | --: |\n",
             count);
  for (const auto& [name, ours] : {std::pair("the first is loaded", first),
                                   {"all are, one after another", first + rest},
                                   {"all are, with `function_async` and the workers started", at_once}})
    fmt::print("| {} | {:.0f} | {:.0f} | {:.1f} |\n", name, theirs * 1e3, ours * 1e3, theirs / ours);
}

} // namespace bench

#include "benchmarks.hpp"
#include "measure.hpp"
#include "peers.hpp"

#include <kiln/kiln.hpp>

#include <fmt/core.h>

namespace bench {

void compile_time(const std::vector<Case>& cases) {
  fmt::print("\n## Cold compile, source to loaded kernel\n\n| Kernel | NVRTC, ms | Kiln, ms | Speed-up |\n| "
             "--- | --: | --: | --: |\n");
  std::vector<double> ratios;
  std::vector<double> first;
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
    const auto with_kiln = [&] {
      return seconds_of([&] { kiln::function(kiln::Source::text(fresh()), kernel.name, types); });
    };
    if (first.empty())
      first = {with_nvrtc(), with_kiln()};

    const std::vector<double> times = medians(9, {with_nvrtc, with_kiln});
    ratios.push_back(times[0] / times[1]);
    fmt::print("| {} | {:.1f} | {:.1f} | {:.2f} |\n", kernel.name, times[0] * 1e3, times[1] * 1e3,
               ratios.back());
  }
  if (!ratios.empty())
    fmt::print(
        "| **geomean** | | | **{:.2f}** |\n| first in the process, once | {:.1f} | {:.1f} | {:.2f} |\n",
        geometric_mean(ratios), first[0] * 1e3, first[1] * 1e3, first[0] / first[1]);
}

} // namespace bench

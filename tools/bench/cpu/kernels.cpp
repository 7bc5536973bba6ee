#include "cpu/benchmarks.hpp"
#include "cpu/opencl_peer.hpp"
#include "measure.hpp"
#include "operands.hpp"
#include "support/process.hpp"

#include <dlfcn.h>

#include <map>
#include <thread>

namespace bench {
namespace {

using Loop = void (*)(const int* threads, void** arguments);

Loop compile_with_openmp(const Case& kernel) {
  const test::TemporaryDirectory directory;
  const std::string path = directory / (kernel.name + ".so");
  test::output_of({"clang++-22", "-std=c++20", "-O3", "-march=native", "-fno-math-errno", "-fopenmp",
                   "-shared", "-fPIC", directory.write("loop.cpp", kernel.openmp_source()), "-o", path});
  void* library = dlopen(path.c_str(), RTLD_NOW);
  if (!library)
    throw std::runtime_error(dlerror());
  return reinterpret_cast<Loop>(dlsym(library, "entry"));
}

/// Each contender's threads spin for a while after its work, which must not count against the next.
std::function<double()> timed(std::function<void()> work, int repeats) {
  return [work = std::move(work), repeats] {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    return seconds_of([&] {
             for (int i = 0; i < repeats; ++i)
               work();
           }) /
           repeats;
  };
}

/// Seconds for the peer, and for Kiln at its defaults. Without a `loop`, the peer is OpenCL.
std::vector<double> time_case(const Case& kernel, Size size, Loop loop) {
  const Problem problem = kernel.problem(size);
  const kiln::Kernel compiled = kiln::function(kiln::Source::text(kernel.source(), {.defines = {"CHECKED"}}),
                                               kernel.name, kernel.types(true));
  const auto [x, y, z] = problem.threads;
  const kiln::Shape shape = loop ? kiln::threads(x, y, z) : grid_of(problem);
  Operands operands(problem);
  for (long launch = 0; launch < 3 || (launch < 32 && launch * x * y * z < (1 << 20)); ++launch)
    compiled.launch(shape, operands.spans);
  kiln::wait_for_variants();

  operands = Operands(problem);
  const auto run_kiln = [&] { compiled.launch(shape, operands.spans); };
  const auto against = [&](const std::function<void()>& run_peer, const auto& peer) {
    run_peer();
    run_kiln();
    require_agreement(kernel, peer.outputs(), operands.outputs());
    const int repeats = size == Size::small ? 20 : 1;
    return medians(size == Size::small ? 9 : 3, {timed(run_peer, repeats), timed(run_kiln, repeats)});
  };
  if (loop) {
    Operands theirs(problem);
    return against([&] { loop(problem.threads.data(), theirs.raw.data()); }, theirs);
  }
  const OpenclPeer peer(kernel, problem);
  return against([&] { peer.run(); }, peer);
}

} // namespace

void cpu_kernels(const std::vector<Case>& cases) {
  fmt::print("\n## Kernel time on the CPU\n\n| Kernel | Size | Peer | Peer, ms | Kiln, ms | Speed |\n| --- | "
             "--- | --- | --: | --: | --: |\n");
  std::map<std::string, std::vector<double>> groups;
  for (const Case& kernel : cases) {
    const Loop loop = kernel.has_barriers() ? nullptr : compile_with_openmp(kernel);
    for (const Size size : {Size::small, Size::large}) {
      const std::vector<double> times = time_case(kernel, size, loop);
      const std::string group =
          fmt::format("{} | {}", size == Size::small ? "small" : "large", loop ? "OpenMP" : "PoCL");
      groups[group].push_back(times[0] / times[1]);
      fmt::print("| {} | {} | {:.3f} | {:.3f} | {:.2f} |\n", kernel.name, group, times[0] * 1e3,
                 times[1] * 1e3, groups[group].back());
      std::fflush(stdout);
    }
  }
  for (const auto& [group, ratios] : groups)
    fmt::print("| **geomean** | {} | | | **{:.2f}** |\n", group, geometric_mean(ratios));
}

} // namespace bench

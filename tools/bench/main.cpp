#include "benchmarks.hpp"
#include "peers.hpp"
#include "support/environment.hpp"
#include "support/process.hpp"

#include <kiln/stream.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <functional>

namespace {

kiln::Device start_driver() {
  const kiln::Device device = kiln::Device::select("cuda:0");
  CUcontext context = nullptr;
  bench::check(cuDevicePrimaryCtxRetain(&context, 0));
  bench::check(cuCtxPushCurrent(context));
  return device;
}

} // namespace

int main(int argc, char** argv) try {
  const std::string which = argc > 1 ? argv[1] : "all";
  const std::vector<bench::Case> cases = bench::suite(argc > 2 ? argv[2] : "");
  if (which == "first-launch" && argc == 4) {
    start_driver();
    bench::first_launch(argv[3], cases.front());
    return 0;
  }
  using Benchmark = std::pair<std::string, std::function<void()>>;
  const std::vector<Benchmark> benchmarks{{"compile", [&] { bench::compile_time(cases); }},
                                          {"module", bench::module_compile},
                                          {"libraries", bench::library_compile},
                                          {"start", [&] { bench::warm_start(cases); }},
                                          {"launch", bench::launch_cost},
                                          {"services", bench::services},
                                          {"algorithms", bench::algorithms},
                                          {"pool", bench::pool},
                                          {"kernels", [&] { bench::kernel_time(cases); }}};
  if (argc > 3 || (which != "all" && std::ranges::count(benchmarks, which, &Benchmark::first) == 0))
    throw std::runtime_error(
        "usage: kiln-bench [all | compile | module | libraries | start | launch | services | "
        "algorithms | pool | kernels] [part of a kernel's name]");

  // The driver would otherwise remember the PTX that it has assembled. Kiln's cache is on, and starts empty.
  const test::Setting driver_cache("CUDA_CACHE_DISABLE", "1");
  const test::TemporaryDirectory directory;
  const test::Setting cache("KILN_CACHE_DIR", directory / "cache");
  fmt::print("{}, CUDA {}\n", start_driver().name(), bench::nvrtc_version());
  for (const auto& [name, run] : benchmarks)
    if (which == "all" || which == name)
      run();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "kiln-bench: %s\n", error.what());
  return 1;
}

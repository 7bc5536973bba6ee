#include "cpu/benchmarks.hpp"
#include "support/environment.hpp"
#include "support/process.hpp"

#include <kiln/stream.hpp>

#include <fmt/core.h>

int main(int argc, char** argv) try {
  const std::string which = argc > 1 ? argv[1] : "all";
  if (argc > 3 ||
      (which != "all" && which != "kernels" && which != "scaling" && which != "build" && which != "opencl"))
    throw std::runtime_error(
        "usage: kiln-bench-cpu [all | kernels | scaling | build | opencl] [part of a kernel's name]");
  const test::TemporaryDirectory directory;
  const test::Setting cache("KILN_CACHE_DIR", directory / "cache");
  const test::Setting pocl_cache("POCL_CACHE_DIR", directory / "pocl");
  const test::Setting drivers("OCL_ICD_VENDORS", test::prefix() / "pocl/etc/OpenCL/vendors");
  // Long enough to last from one loop to the next, and not into Kiln's turn.
  const test::Setting spinning("KMP_BLOCKTIME", "1");
  const kiln::Device cpu = kiln::Device::select("cpu");
  fmt::print("{}, {} cores\n", cpu.name(), cpu.limit(kiln::Limit::multiprocessors));
  if (which == "all" || which == "kernels")
    bench::cpu_kernels(bench::suite(argc > 2 ? argv[2] : ""));
  if (which == "all" || which == "scaling")
    bench::compile_scaling();
  if (which == "all" || which == "build")
    bench::build_cost();
  if (which == "all" || which == "opencl")
    bench::opencl_kernels(bench::suite(argc > 2 ? argv[2] : ""));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "kiln-bench-cpu: %s\n", error.what());
  return 1;
}

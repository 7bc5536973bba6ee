#include "benchmarks.hpp"
#include "peers.hpp"

#include <kiln/stream.hpp>

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>

int main(int argc, char** argv) try {
  const std::string which = argc > 1 ? argv[1] : "all";
  if (argc > 3 || (which != "all" && which != "compile" && which != "launch" && which != "kernels"))
    throw std::runtime_error(
        "usage: kiln-bench [all | compile | launch | kernels] [part of a kernel's name]");
  const std::vector<bench::Case> cases = bench::suite(argc > 2 ? argv[2] : "");

  // The driver would otherwise remember the PTX that it has assembled.
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  const kiln::Device device = kiln::Device::select("cuda:0");
  CUcontext context = nullptr;
  bench::check(cuDevicePrimaryCtxRetain(&context, 0));
  bench::check(cuCtxPushCurrent(context));
  fmt::print("{}, CUDA {}\n", device.name(), bench::nvrtc_version());

  if (which == "all" || which == "compile")
    bench::compile_time(cases);
  if (which == "all" || which == "launch")
    bench::launch_cost();
  if (which == "all" || which == "kernels")
    bench::kernel_time(cases);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "kiln-bench: %s\n", error.what());
  return 1;
}

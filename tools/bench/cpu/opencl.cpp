// Kiln's OpenCL back end against OpenCL's own API, on the same device.
#include "cpu/benchmarks.hpp"
#include "cpu/opencl_peer.hpp"
#include "measure.hpp"
#include "operands.hpp"

namespace bench {
namespace {

void time_case(const Case& kernel, Size size) {
  const Problem problem = kernel.problem(size);
  Operands for_c(problem);
  Operands for_cpp(problem);
  const auto launch = [&](const kiln::Kernel& compiled, const Operands& operands) {
    compiled.launch(grid_of(problem), operands.spans);
    kiln::synchronize();
  };
  // A driver may finish its compile at the first launch.
  std::optional<OpenclPeer> peer;
  std::vector<kiln::Kernel> ours;
  const auto first_launch = [&](const kiln::Source& source, const kiln::TypeNames& types,
                                const Operands& operands) {
    return seconds_of(
        [&] { launch(ours.emplace_back(kiln::function(source, kernel.name, types)), operands); });
  };
  const std::array first{
      seconds_of([&] { peer.emplace(kernel, problem).run(); }),
      first_launch(kiln::Source::text(kernel.opencl_source(), {.dialect = kiln::Dialect::opencl}), {}, for_c),
      first_launch(kiln::Source::text(kernel.source(), {.defines = {"CHECKED"}}), kernel.types(true),
                   for_cpp)};
  const OpenclPeer& theirs = peer.value(); // NOLINT(bugprone-unchecked-optional-access)
  require_agreement(kernel, theirs.outputs(), for_c.outputs());
  require_agreement(kernel, theirs.outputs(), for_cpp.outputs());
  for (int settling = 0; settling < (size == Size::small ? 32 : 3); ++settling)
    launch(ours[1], for_cpp);
  kiln::wait_for_variants();
  const std::vector<double> times =
      medians(size == Size::small ? 21 : 3, {[&] { return seconds_of([&] { theirs.run(); }); },
                                             [&] { return seconds_of([&] { launch(ours[0], for_c); }); },
                                             [&] { return seconds_of([&] { launch(ours[1], for_cpp); }); }});
  fmt::print("| {} | {} | {:.3f} | {:.2f} | {:.2f} | {} |\n", kernel.name,
             size == Size::small ? "small" : "large", times[0] * 1e3, times[0] / times[1],
             times[0] / times[2],
             size == Size::small
                 ? fmt::format("{:.0f} | {:.0f} | {:.0f}", first[0] * 1e3, first[1] * 1e3, first[2] * 1e3)
                 : "| |");
  std::fflush(stdout);
}

} // namespace

void opencl_kernels(const std::vector<Case>& cases) {
  fmt::print("\n## Kernel time on {}\n\n| Kernel | Size | OpenCL's API, ms | Speed, OpenCL C | Speed, C++ | "
             "First launch: the API, ms | OpenCL C | C++ |\n"
             "| --- | --- | --: | --: | --: | --: | --: | --: |\n",
             kiln::Device::select("opencl").name());
  for (const Case& kernel : cases) {
    if (kernel.has_barriers() || kernel.name == "axpy")
      time_case(kernel, Size::small);
    // The others would take minutes.
    if (kernel.name == "axpy" || kernel.name == "histogram")
      time_case(kernel, Size::large);
  }
}

} // namespace bench

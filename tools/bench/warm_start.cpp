#include "benchmarks.hpp"
#include "measure.hpp"
#include "operands.hpp"
#include "peers.hpp"
#include "support/process.hpp"

#include <fmt/core.h>

namespace bench {

void first_launch(const std::string& contender, const Case& kernel) {
  const std::string source = kernel.source();
  const std::vector<std::string> types = kernel.types(false);
  const Problem problem = kernel.problem(Size::small);
  Operands operands(problem);
  const std::array<int, 3> blocks = problem.blocks();
  const std::array<int, 3> block = problem.block;
  std::optional<PeerKernel> peer;
  const double seconds = seconds_of([&] {
    if (contender == "kiln") {
      kiln::function(kiln::Source::text(source), kernel.name, types)
          .launch(kiln::grid({blocks[0], blocks[1], blocks[2]}, {block[0], block[1], block[2]}),
                  operands.pointers);
    } else {
      peer.emplace(compile_with_nvrtc(source, {}), kernel.name);
      check(cuLaunchKernel(peer->function(), blocks[0], blocks[1], blocks[2], block[0], block[1], block[2], 0,
                           nullptr, operands.raw.data(), nullptr));
    }
    check(cuCtxSynchronize());
  });
  fmt::print("{} {}\n", seconds, kiln::Device::current().compile_count());
}

void warm_start(const std::vector<Case>& cases) {
  fmt::print("\n## First launch in a new process, caches warm\n\n| Kernel | NVRTC, ms | Kiln, ms | Speed-up "
             "|\n| --- | --: | --: | --: |\n");
  const test::TemporaryDirectory driver_cache;
  // Each process takes most of a second to start its driver.
  for (std::size_t index = 0; index < cases.size(); index += 10) {
    const auto in_new_process = [&](const char* contender) {
      return [&, contender, is_warm = false]() mutable {
        const std::string output =
            test::output_of({"env", "-u", "CUDA_CACHE_DISABLE", "CUDA_CACHE_PATH=" + driver_cache / "",
                             test::tool("kiln-bench"), "first-launch", cases[index].name, contender});
        if (std::exchange(is_warm, true) && !output.ends_with(" 0\n"))
          throw std::runtime_error("a warm start compiled");
        return std::stod(output);
      };
    };
    const std::vector<double> times = medians(3, {in_new_process("nvrtc"), in_new_process("kiln")});
    fmt::print("| {} | {:.2f} | {:.2f} | {:.1f} |\n", cases[index].name, times[0] * 1e3, times[1] * 1e3,
               times[0] / times[1]);
  }
}

} // namespace bench

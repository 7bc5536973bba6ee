#include "benchmarks.hpp"
#include "measure.hpp"
#include "operands.hpp"
#include "peers.hpp"

#include <kiln/kiln.hpp>

#include <fmt/core.h>

#include <deque>
#include <future>
#include <map>

namespace bench {
namespace {

/// Launches replayed as a CUDA graph, so that the host's time for each stays out of the kernel's.
class Replay {
public:
  Replay(CUstream stream, int launches, const std::function<void()>& launch)
      : stream_(stream), launches_(launches) {
    CUgraph graph = nullptr;
    check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    for (int i = 0; i < launches; ++i)
      launch();
    check(cuStreamEndCapture(stream, &graph));
    check(cuGraphInstantiate(&executable_, graph, 0));
    check(cuGraphDestroy(graph));
    check(cuEventCreate(&start_, 0));
    check(cuEventCreate(&stop_, 0));
  }
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;
  ~Replay() {
    cuEventDestroy(start_);
    cuEventDestroy(stop_);
    cuGraphExecDestroy(executable_);
  }

  [[nodiscard]] double microseconds_each() const {
    check(cuEventRecord(start_, stream_));
    check(cuGraphLaunch(executable_, stream_));
    check(cuEventRecord(stop_, stream_));
    check(cuEventSynchronize(stop_));
    float milliseconds = 0;
    check(cuEventElapsedTime(&milliseconds, start_, stop_));
    return 1e3 * milliseconds / launches_;
  }

private:
  CUstream stream_;
  int launches_;
  CUgraphExec executable_ = nullptr;
  CUevent start_ = nullptr;
  CUevent stop_ = nullptr;
};

/// A kernel at one size, with all that is slow to make.
struct Prepared {
  Prepared(const Case& of, Size at)
      : kernel(of), size(at), problem(of.problem(at)), general(compile_with_nvcc(of.source())),
        fixed(compile_with_nvcc(of.fixed_source(problem))) {}

  const Case& kernel;
  Size size;
  Problem problem;
  std::string general;
  std::string fixed;
};

enum Contender : std::uint8_t { nvcc, nvcc_fixed, on_pointers, on_spans, by_default, as_cuda };

/// Microseconds for each contender.
std::vector<double> time_case(const Prepared& prepared) {
  const Case& kernel = prepared.kernel;
  const Problem& problem = prepared.problem;
  const kiln::Stream stream;
  auto* const native = static_cast<CUstream>(stream.native_handle());
  const std::array<int, 3> blocks = problem.blocks();
  const std::array<int, 3> block = problem.block;
  using Launch = std::function<void(Operands&)>;
  const auto with_peer = [&](const std::string& cubin, const std::string& name) -> Launch {
    return [&, peer = std::make_shared<PeerKernel>(cubin, name)](Operands& operands) {
      check(cuLaunchKernel(peer->function(), blocks[0], blocks[1], blocks[2], block[0], block[1], block[2], 0,
                           native, operands.raw.data(), nullptr));
    };
  };
  const auto with_kiln = [&](bool is_checked, const kiln::Options& options) -> Launch {
    const auto source =
        kiln::Source::text(kernel.source(), {.defines = {is_checked ? "CHECKED" : "UNCHECKED"}});
    return [&, is_checked, compiled = kiln::function(source, kernel.name, kernel.types(is_checked), options)](
               Operands& operands) {
      compiled.launch(grid_of(problem).on(stream), is_checked ? operands.spans : operands.pointers);
    };
  };
  const Launch with_cuda_source =
      [&, compiled = kiln::function(kiln::Source::text(kernel.source(), {.dialect = kiln::Dialect::cuda}),
                                    kernel.name)](Operands& operands) {
        compiled.launch(grid_of(problem).on(stream), operands.spans);
      };
  const std::array contenders{with_peer(prepared.general, kernel.name),
                              with_peer(prepared.fixed, "fixed"),
                              with_kiln(false, {.specialize = false}),
                              with_kiln(true, {.specialize = false}),
                              with_kiln(true, {}),
                              with_cuda_source};

  Operands operands(problem);
  constexpr int launches_to_settle = 32;
  for (int launch = 0; launch < launches_to_settle; ++launch)
    for (const Contender contender : {by_default, as_cuda})
      contenders[contender](operands);
  kiln::wait_for_variants();

  std::vector<std::vector<float>> expected;
  for (const Launch& launch : contenders) {
    Operands fresh(problem);
    launch(fresh);
    if (expected.empty())
      expected = fresh.outputs();
    else
      require_agreement(kernel, expected, fresh.outputs());
  }

  std::deque<Replay> replays;
  std::vector<std::function<double()>> measurements;
  for (const Launch& launch : contenders) {
    const Replay& replay =
        replays.emplace_back(native, prepared.size == Size::small ? 100 : 5, [&] { launch(operands); });
    measurements.emplace_back([&replay] { return replay.microseconds_each(); });
  }
  std::vector<double> times = medians(15, measurements);
  stream.synchronize();
  return times;
}

} // namespace

void kernel_time(const std::vector<Case>& cases) {
  std::vector<std::shared_future<Prepared>> all;
  for (const Case& kernel : cases)
    for (const Size size : {Size::small, Size::large})
      all.emplace_back(std::async(std::launch::async, [&kernel, size] { return Prepared(kernel, size); }));
  for (const auto& prepared : all)
    prepared.wait();

  fmt::print("\n## Kernel time\n\n| Kernel | Size | nvcc, us | General, pointers | General, Spans | Default, "
             "us | Default | Default against fixed shapes | CUDA source |\n"
             "| --- | --- | --: | --: | --: | --: | --: | --: | --: |\n");
  std::map<std::string, std::array<std::vector<double>, 5>> groups;
  for (const auto& future : all) {
    const Prepared& prepared = future.get();
    const std::string size = prepared.size == Size::small ? "small" : "large";
    const std::vector<double> times = time_case(prepared);
    const std::array ratios{times[nvcc] / times[on_pointers], times[nvcc] / times[on_spans],
                            times[nvcc] / times[by_default], times[nvcc_fixed] / times[by_default],
                            times[nvcc] / times[as_cuda]};
    fmt::print("| {} | {} | {:.1f} | {:.2f} | {:.2f} | {:.1f} | {:.2f} | {:.2f} | {:.2f} |\n",
               prepared.kernel.name, size, times[nvcc], ratios[0], ratios[1], times[by_default], ratios[2],
               ratios[3], ratios[4]);
    std::fflush(stdout);
    const std::string group =
        prepared.kernel.has_run_time_shape ? "run-time shapes" : "nothing to specialise";
    for (const std::string& row : {fmt::format("{}** | {}", group, size), std::string("all** | both")})
      for (std::size_t column = 0; column < ratios.size(); ++column)
        groups[row][column].push_back(ratios[column]);
  }
  for (const auto& [row, ratios] : groups)
    fmt::print("| **geomean, {} | | **{:.2f}** | **{:.2f}** | | **{:.2f}** | **{:.2f}** | **{:.2f}** |\n",
               row, geometric_mean(ratios[0]), geometric_mean(ratios[1]), geometric_mean(ratios[2]),
               geometric_mean(ratios[3]), geometric_mean(ratios[4]));
}

} // namespace bench

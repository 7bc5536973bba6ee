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

void require_agreement(const Case& kernel, const std::vector<std::vector<float>>& expected,
                       const std::vector<std::vector<float>>& actual) {
  for (std::size_t array = 0; array < expected.size(); ++array) {
    double difference = 0;
    double norm = 0;
    for (std::size_t i = 0; i < expected[array].size(); ++i) {
      const double wanted = expected[array][i];
      difference += (actual[array][i] - wanted) * (actual[array][i] - wanted);
      norm += wanted * wanted;
    }
    if (const double error = std::sqrt(difference / norm); std::isnan(error) || error > kernel.tolerance)
      throw std::runtime_error(fmt::format("{} differs from nvcc's by {:g}", kernel.name, error));
  }
}

/// Microseconds with nvcc, with Kiln on pointers, and with Kiln on Spans.
std::vector<double> time_case(const Case& kernel, const PeerKernel& peer, Size size) {
  const kiln::Kernel on_pointers =
      kiln::function(kiln::Source::text(kernel.source()), kernel.name, kernel.types(false));
  const kiln::Kernel on_spans = kiln::function(kiln::Source::text(kernel.source(), {.defines = {"CHECKED"}}),
                                               kernel.name, kernel.types(true));
  const Problem problem = kernel.problem(size);
  const kiln::Stream stream;
  auto* const native = static_cast<CUstream>(stream.native_handle());
  const std::array<int, 3> blocks = problem.blocks();
  const std::array<int, 3> block = problem.block;
  const kiln::Shape shape =
      kiln::grid({blocks[0], blocks[1], blocks[2]}, {block[0], block[1], block[2]}).on(stream);
  const std::array<std::function<void(Operands&)>, 3> contenders{
      [&](Operands& operands) {
        check(cuLaunchKernel(peer.function(), blocks[0], blocks[1], blocks[2], block[0], block[1], block[2],
                             0, native, operands.raw.data(), nullptr));
      },
      [&](Operands& operands) { on_pointers.launch(shape, operands.pointers); },
      [&](Operands& operands) { on_spans.launch(shape, operands.spans); }};

  std::vector<std::vector<float>> expected;
  for (const auto& launch : contenders) {
    Operands fresh(problem);
    launch(fresh);
    if (expected.empty())
      expected = fresh.outputs();
    else
      require_agreement(kernel, expected, fresh.outputs());
  }

  Operands operands(problem);
  std::deque<Replay> replays;
  std::vector<std::function<double()>> measurements;
  for (const auto& launch : contenders) {
    const Replay& replay =
        replays.emplace_back(native, size == Size::small ? 100 : 5, [&] { launch(operands); });
    measurements.emplace_back([&replay] { return replay.microseconds_each(); });
  }
  std::vector<double> times = medians(15, measurements);
  stream.synchronize();
  return times;
}

} // namespace

void kernel_time(const std::vector<Case>& cases) {
  std::vector<std::shared_future<std::string>> cubins;
  cubins.reserve(cases.size());
  for (const Case& kernel : cases)
    cubins.emplace_back(std::async(std::launch::async, compile_with_nvcc, kernel.source()));
  for (const auto& cubin : cubins)
    cubin.wait();

  fmt::print("\n## Kernel time\n\n| Kernel | Size | nvcc, us | Kiln, us | Ratio | With Span checks, us | "
             "Ratio |\n| --- | --- | --: | --: | --: | --: | --: |\n");
  std::map<std::string, std::array<std::vector<double>, 2>> groups;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const PeerKernel peer(cubins[i].get(), cases[i].name);
    for (const Size size : {Size::small, Size::large}) {
      const std::string size_name = size == Size::small ? "small" : "large";
      const std::vector<double> times = time_case(cases[i], peer, size);
      fmt::print("| {} | {} | {:.2f} | {:.2f} | {:.2f} | {:.2f} | {:.2f} |\n", cases[i].name, size_name,
                 times[0], times[1], times[0] / times[1], times[2], times[0] / times[2]);
      const std::string group = cases[i].has_run_time_shape ? "run-time shapes" : "nothing to specialise";
      for (const std::string& row :
           {group + "** | both", "all** | " + size_name, std::string("all** | both")})
        for (const int contender : {0, 1})
          groups[row][contender].push_back(times[0] / times[contender + 1]);
    }
  }
  for (const auto& [row, ratios] : groups)
    fmt::print("| **geomean, {} | | | **{:.3f}** | | **{:.3f}** |\n", row, geometric_mean(ratios[0]),
               geometric_mean(ratios[1]));
}

} // namespace bench

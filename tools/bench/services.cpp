#include "benchmarks.hpp"
#include "measure.hpp"
#include "peers.hpp"

#include <kiln/kiln.hpp>

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>

namespace bench {
namespace {

constexpr const char* peer_source = R"(
extern "C" __global__ void allocate(int* count) {
  volatile int* block = (int*)malloc(64);
  *block = 1;
  atomicAdd(count, *block);
  free((void*)block);
}
extern "C" __global__ void print(int* count) {
  printf("%.0d", 0);
  atomicAdd(count, 1);
})";

constexpr int block = 256;
constexpr int rounds = 5;

} // namespace

void services() {
  fmt::print("\n## Services in kernels\n\n| Each thread | Threads | CUDA's own, us | Kiln, us |\n| --- | --: "
             "| --: | --: |\n");
  const std::string cubin = compile_with_nvrtc(peer_source);
  const auto compare = [&](const char* what, const char* peer_name, int blocks, auto service) {
    const kiln::Array<int> count(1);
    const auto timed = [](auto launch) {
      return [=] {
        return seconds_of([&] {
          launch();
          check(cuCtxSynchronize());
        });
      };
    };
    std::vector<std::function<double()>> contenders{timed(
        [&] { kiln::launch(kiln::grid(blocks, block), [=] { kiln::atomic_add(&count[0], service()); }); })};
    std::optional<PeerKernel> peer;
    void* address = count.data();
    void* parameter = static_cast<void*>(&address);
    if (peer_name)
      contenders.emplace_back(timed([&, function = peer.emplace(cubin, peer_name).function()] {
        check(cuLaunchKernel(function, blocks, 1, 1, block, 1, 1, 0, nullptr, &parameter, nullptr));
      }));
    const std::vector<double> times = medians(rounds, contenders);
    if (count.to_vector()[0] != static_cast<int>(times.size()) * (rounds + 1) * blocks * block)
      throw std::runtime_error(fmt::format("some threads did not {}", what));
    fmt::print("| {} | {} | {} | {:.0f} |\n", what, blocks * block,
               peer_name ? fmt::format("{:.0f}", times[1] * 1e6) : "", times[0] * 1e6);
  };

  const kiln::HostFunction<int()> one([] { return 1; });
  for (const int blocks : {1, 64}) {
    compare("allocates and frees 64 bytes", "allocate", blocks, [] {
      volatile int* memory = static_cast<int*>(std::malloc(64));
      *memory = 1;
      const int value = *memory;
      std::free(const_cast<int*>(memory));
      return value;
    });
    // This format prints nothing for a zero.
    compare("calls `printf`", "print", blocks, [] {
      std::printf("%.0d", 0);
      return 1;
    });
    compare("calls the host", nullptr, blocks, [one] { return one(); });
  }
}

} // namespace bench

#include "benchmarks.hpp"
#include "measure.hpp"
#include "peers.hpp"

#include <kiln/kiln.hpp>

#include <fmt/core.h>

namespace bench {

void pool() {
  fmt::print("\n## Allocate and free\n\n| Bytes | `cuMemAllocAsync`, ns | Kiln, ns | Speed-up |\n| --: | --: "
             "| --: | --: |\n");
  // The driver's pool would otherwise give its memory back at each wait.
  CUmemoryPool drivers_pool = nullptr;
  cuuint64_t keep_all = ~cuuint64_t{};
  check(cuDeviceGetDefaultMemPool(&drivers_pool, 0));
  check(cuMemPoolSetAttribute(drivers_pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep_all));
  CUstream stream = nullptr;
  check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));

  for (const std::size_t bytes : {256, 1 << 20, 200 << 20}) {
    constexpr int batch = 1000;
    const auto each_of_batch = [](auto pair) {
      return [pair] {
        const double seconds = seconds_of([&] {
          for (int i = 0; i < batch; ++i)
            pair();
        });
        check(cuCtxSynchronize());
        return seconds / batch;
      };
    };
    const std::vector<double> times =
        medians(21, {each_of_batch([&] {
                       CUdeviceptr address = 0;
                       check(cuMemAllocAsync(&address, bytes, stream));
                       check(cuMemFreeAsync(address, stream));
                     }),
                     each_of_batch([&] { kiln::Array<char>::uninitialized(bytes); })});
    fmt::print("| {} | {:.0f} | {:.0f} | {:.1f} |\n", bytes, times[0] * 1e9, times[1] * 1e9,
               times[0] / times[1]);
  }
  check(cuStreamDestroy(stream));
}

} // namespace bench

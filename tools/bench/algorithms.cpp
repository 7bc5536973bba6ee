#include "benchmarks.hpp"
#include "measure.hpp"
#include "peers.hpp"
#include "support/process.hpp"

#include <kiln/algorithm.hpp>
#include <kiln/kiln.hpp>

#include <fmt/core.h>

#include <dlfcn.h>

#include <map>

namespace bench {
namespace {

using RunCub = int (*)(std::size_t element_bytes, bool scans, const void* in, void* out, std::size_t count,
                       void* scratch, std::size_t scratch_bytes, void* stream);

RunCub build_cub() {
  const test::TemporaryDirectory directory;
  test::output_of({"nvcc", "-O3", "-shared", "-Xcompiler", "-fPIC",
                   "-arch=" + kiln::Device::current().target(), test::prefix() / "share/kiln/bench/cub.cu",
                   "-o", directory / "cub.so"});
  void* library = dlopen((directory / "cub.so").c_str(), RTLD_NOW);
  if (!library)
    throw std::runtime_error(dlerror());
  return reinterpret_cast<RunCub>(dlsym(library, "run_cub"));
}

class Comparison {
public:
  template <class T> void run(std::size_t rows, std::size_t columns) {
    const std::size_t count = rows * columns;
    const auto in = kiln::Array<T>::uninitialized(count);
    const auto theirs = kiln::Array<T>::uninitialized(count);
    const auto ours = kiln::Array<T>::uninitialized(count);
    const kiln::Array<T> sum(1, kiln::Memory::pinned);
    kiln::launch(kiln::threads(count).on(stream_), [=] {
      in[kiln::global_id()] = static_cast<T>((kiln::global_id() * 0x9E3779B97F4A7C15) >> 54U) / 1024;
    });
    const auto cub = [&](bool scans, T* out) {
      require(run_cub_(sizeof(T), scans, in.data(), out, count, scratch_.data(), scratch_.size(), native_) ==
              0);
    };
    const std::string what = fmt::format("{} | {} x {}", kiln::type_name<T>(), rows, columns);
    const auto are_close = [](T a, T b) { return std::abs(a - b) <= 1e-4 * std::abs(b); };

    T total = 0;
    compare(
        "reduce", what,
        [&] {
          cub(false, sum.data());
          stream_.synchronize();
        },
        [&] { total = kiln::reduce(in, T{}, kiln::Plus{}, stream_); });
    require(are_close(total, sum.span()[0]));
    compare(
        "scan", what, [&] { cub(true, theirs.data()); },
        [&] { kiln::inclusive_scan(in, ours, kiln::Plus{}, stream_); });
    require_all(count, [=](std::size_t i) { return are_close(ours[i], theirs[i]); });
    compare(
        "transpose", what,
        [&] {
          check(cuMemcpyDtoDAsync(std::bit_cast<CUdeviceptr>(theirs.data()),
                                  std::bit_cast<CUdeviceptr>(in.data()), count * sizeof(T), native_));
        },
        [&] { kiln::transpose(in, ours, rows, columns, stream_); });
    require_all(count, [=](std::size_t i) { return ours[(i % columns * rows) + (i / columns)] == in[i]; });
  }

  void print_means() const {
    for (const auto& [name, ratios] : ratios_)
      fmt::print("| **{}, geomean** | | | | | **{:.2f}** |\n", name, geometric_mean(ratios));
  }

private:
  static void require(bool holds) {
    if (!holds)
      throw std::runtime_error("an algorithm's result is wrong");
  }
  template <class Test> void require_all(std::size_t count, const Test& test) {
    require(kiln::transform_reduce(count, true, std::logical_and(), test, stream_));
  }

  void compare(const std::string& name, const std::string& what, const std::function<void()>& peer,
               const std::function<void()>& kiln) {
    const auto each_of_batch = [this](const std::function<void()>& call) {
      return [this, &call] {
        constexpr int batch = 10;
        return seconds_of([&] {
                 for (int i = 0; i < batch; ++i)
                   call();
                 stream_.synchronize();
               }) /
               batch;
      };
    };
    for (int round = 0; round < 4; ++round)
      each_of_batch(kiln)();
    kiln::wait_for_variants();
    const std::vector<double> times = medians(11, {each_of_batch(peer), each_of_batch(kiln)});
    fmt::print("| {} | {} | {:.1f} | {:.1f} | {:.2f} |\n", name, what, times[0] * 1e6, times[1] * 1e6,
               ratios_[name].emplace_back(times[0] / times[1]));
  }

  RunCub run_cub_ = build_cub();
  kiln::Stream stream_;
  CUstream native_ = static_cast<CUstream>(stream_.native_handle());
  kiln::Buffer scratch_{kiln::Array<std::byte>(64 << 20)};
  std::map<std::string, std::vector<double>> ratios_;
};

} // namespace

void algorithms() {
  fmt::print("\n## Algorithms\n\n| Algorithm | Type | Elements | CUB or a copy, us | Kiln, us | Ratio |\n| "
             "--- | --- | --- | --: | --: | --: |\n");
  Comparison comparison;
  for (const auto& [rows, columns] : {std::array{512, 512}, {5001, 3003}, {16384, 16384}}) {
    comparison.run<float>(rows, columns);
    comparison.run<double>(rows, columns);
  }
  comparison.print_means();
}

} // namespace bench

#include "benchmarks.hpp"
#include "measure.hpp"
#include "peers.hpp"

#include <kiln/kiln.h>
#include <kiln/kiln.hpp>

#include <fmt/core.h>

namespace bench {
namespace {

struct Axpy {
  void operator()(float a, kiln::Span<const float> x, kiln::Span<float> y) const {
    const auto i = kiln::global_id();
    y[i] += a * x[i];
  }
};

class FromC {
public:
  FromC(const int& count, const float& a, float* const& x, float* const& y)
      : arguments_{{{&count, sizeof count},
                    {&a, sizeof a},
                    {static_cast<const void*>(&x), sizeof(void*)},
                    {static_cast<const void*>(&y), sizeof(void*)}}} {
    const std::string text = suite("axpy").front().source();
    kiln_source_options options{};
    options.dialect = KILN_CUDA;
    require(kiln_device_find(nullptr, nullptr, &device_));
    require(kiln_source_from_text(text.data(), text.size(), &options, &source_));
    require(kiln_function_create(device_, source_, "axpy", nullptr, &function_));
    shape_.count[0] = 1;
    shape_.block[0] = count;
  }
  FromC(const FromC&) = delete;
  FromC& operator=(const FromC&) = delete;
  ~FromC() {
    kiln_function_destroy(function_);
    kiln_source_destroy(source_);
    kiln_device_destroy(device_);
  }

  void launch() const {
    require(kiln_launch(function_, nullptr, &shape_, arguments_.data(), arguments_.size()));
  }

private:
  static void require(kiln_status status) {
    if (status != KILN_OK)
      throw std::runtime_error(kiln_last_error());
  }

  std::array<kiln_argument, 4> arguments_;
  kiln_shape shape_{};
  kiln_device* device_ = nullptr;
  kiln_source* source_ = nullptr;
  kiln_function* function_ = nullptr;
};

/// Few enough that the driver's queue never fills.
constexpr int batch = 200;
constexpr int rounds = 301;

} // namespace

void launch_cost() {
  int count = 256;
  float a = 1;
  const kiln::Array x(std::vector<float>(count, 1));
  const kiln::Array<float> y(count);
  const kiln::Stream stream;
  const kiln::Stream shared;
  auto* const native = static_cast<CUstream>(shared.native_handle());
  const kiln::Kernel kernel =
      kiln::function(Axpy{}, kiln::types<float, kiln::Span<float>, kiln::Span<float>>);
  const PeerKernel peer(compile_with_nvrtc(suite("axpy").front().source()), "axpy");
  float* x_address = x.data();
  float* y_address = y.data();
  std::array<void*, 4> parameters{&count, &a, static_cast<void*>(&x_address), static_cast<void*>(&y_address)};

  const auto each_of_batch = [](auto launch) {
    return [launch] {
      const double seconds = seconds_of([&] {
        for (int i = 0; i < batch; ++i)
          launch();
      });
      kiln::synchronize();
      return seconds / batch;
    };
  };
  const auto raw = each_of_batch([&] {
    check(cuLaunchKernel(peer.function(), 1, 1, 1, count, 1, 1, 0, native, parameters.data(), nullptr));
  });
  const auto deduced = each_of_batch([&] { kiln::launch(kiln::threads(count).on(stream), Axpy{}, a, x, y); });
  const auto lambda =
      each_of_batch([&] { kiln::launch(kiln::threads(count).on(stream), [=] { Axpy{}(a, x, y); }); });
  const auto handle = each_of_batch([&] { kernel(kiln::threads(count).on(stream), a, x, y); });
  const auto on_shared =
      each_of_batch([&] { kiln::launch(kiln::threads(count).on(shared), Axpy{}, a, x, y); });
  const auto without_context = [&] {
    CUcontext context = nullptr;
    check(cuCtxPopCurrent(&context));
    const double seconds = deduced();
    check(cuCtxPushCurrent(context));
    return seconds;
  };
  const FromC c(count, a, x_address, y_address);
  const auto from_c = each_of_batch([&] { c.launch(); });
  const std::array names{"`cuLaunchKernel`",
                         "`kiln::launch` of a functor",
                         "the same, with no CUDA context current",
                         "the same, on a stream that other code has",
                         "`kiln::launch` of a lambda that captures two Arrays",
                         "a `Kernel`",
                         "`kiln_launch` of CUDA source, from C"};
  for (const auto& settle : std::initializer_list<std::function<double()>>{deduced, lambda, from_c})
    settle();
  kiln::wait_for_variants();
  const std::vector<double> times =
      medians(rounds, {raw, deduced, without_context, on_shared, lambda, handle, from_c});
  if (y.to_vector() != std::vector(count, static_cast<float>(batch * (3 + (names.size() * (rounds + 1))))))
    throw std::runtime_error("some launches did not run");

  fmt::print("\n## Host time of a cached launch\n\n| Launch | ns | More than the driver, ns |\n| --- | --: | "
             "--: |\n");
  for (std::size_t i = 0; i < names.size(); ++i)
    fmt::print("| {} | {:.0f} | {:.0f} |\n", names[i], times[i] * 1e9, (times[i] - times[0]) * 1e9);
}

} // namespace bench

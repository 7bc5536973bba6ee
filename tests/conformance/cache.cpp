#include "conformance/conformance.hpp"

#include <latch>
#include <thread>

namespace test {
namespace {

template <int Tag> struct Add {
  template <class T> void operator()(kiln::Span<T> out) const { kiln::atomic_add(&out[0], Tag); }
};

TEST_P(Conformance, TheCacheIsKeyedByFunctionTypesAndOptions) {
  const kiln::Device device = kiln::Device::current();
  const std::size_t before = device.compile_count();
  EXPECT_FALSE(kiln::function(Add<1>{}, kiln::types<kiln::Span<int>>).cache_hit());
  EXPECT_TRUE(kiln::function(Add<1>{}, kiln::types<kiln::Span<int>>).cache_hit());
  kiln::launch(kiln::threads(1), Add<1>{}, kiln::Array<int>(1));
  EXPECT_EQ(device.compile_count(), before + 1);

  EXPECT_FALSE(kiln::function(Add<2>{}, kiln::types<kiln::Span<int>>).cache_hit());
  EXPECT_FALSE(kiln::function(Add<1>{}, kiln::types<kiln::Span<long>>).cache_hit());
  EXPECT_FALSE(kiln::function(Add<1>{}, kiln::types<kiln::Span<int>>, {.fast_math = true}).cache_hit());
  EXPECT_TRUE(kiln::function(Add<1>{}, kiln::types<kiln::Span<int>>, {.fast_math = true}).cache_hit());
  EXPECT_EQ(device.compile_count(), before + 4);
}

TEST_P(Conformance, ValuesAreNotPartOfTheKey) {
  const kiln::Array<int> total(1);
  const std::size_t before = kiln::Device::current().compile_count();
  for (int value = 0; value < 1000; ++value)
    kiln::launch(kiln::threads(1), [=] { total[0] += value; });
  EXPECT_THAT(total.to_vector(), ElementsAre(499500));
  EXPECT_EQ(kiln::Device::current().compile_count(), before + 1);
}

TEST_P(Conformance, ThirtyTwoThreadsCompileFourKernelsOnce) {
  constexpr int count = 32;
  const kiln::Array<int> total(1);
  const std::size_t before = kiln::Device::current().compile_count();
  std::latch start(count);
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i)
    threads.emplace_back([&, device = GetParam()] {
      kiln::Device::select(device);
      start.arrive_and_wait();
      std::apply([&](auto... kernels) { (kiln::launch(kiln::threads(1), kernels, total), ...); },
                 std::tuple<Add<10>, Add<20>, Add<30>, Add<40>>());
    });
  threads.clear();
  EXPECT_THAT(total.to_vector(), ElementsAre(count * 100));
  EXPECT_EQ(kiln::Device::current().compile_count(), before + 4);
}

TEST_P(Conformance, EveryOptionGivesAWorkingKernel) {
  const kiln::Array<int> total(1);
  const kiln::Options all{.name = "my_kernel",
                          .wavefront_size = 32,
                          .unsafe_fp_atomics = true,
                          .max_threads = 128,
                          .max_registers = 32,
                          .always_inline = true,
                          .target = kiln::Device::current().target(),
                          .debug = true};
  const auto kernel = kiln::function(Add<3>{}, kiln::types<kiln::Span<int>>, all);
  kernel(kiln::threads(500), total);
  EXPECT_THAT(total.to_vector(), ElementsAre(1500));
  EXPECT_EQ(kernel.symbol(), "my_kernel");
  EXPECT_THAT(kernel.image(), HasSubstr("cache.cpp"));
}

} // namespace
} // namespace test

// One suite, which runs on every device present.
#pragma once

#include "support/images.hpp"
#include "support/matchers.hpp"

#include <kiln/kiln.hpp>

#include <numeric>
#include <random>

namespace test {

class Conformance : public testing::TestWithParam<std::string> {
protected:
  void SetUp() override { kiln::Device::select(GetParam()); }
  void TearDown() override { EXPECT_NO_THROW(kiln::synchronize()); }

  static bool is_cpu() { return GetParam() == "cpu:0"; }

  /// `kiln::launch`. Once for the suite, it also compiles the kernel for GPUs that need not be present.
  template <class Functor, class... Args> static void launch(const kiln::Shape& shape, const Functor& functor,
                                                             const Args&... args) {
    kiln::launch(shape, functor, args...);
    if (!is_cpu())
      return;
    for (const char* chip : {"gfx90a", "gfx1100"})
      EXPECT_THAT(
          read_elf(kiln::hipfunction(functor, kiln::types<Args...>, {.target = chip}).image()).undefined,
          testing::IsEmpty());
    if (has_cuda_toolkit())
      EXPECT_THAT(kiln::cufunction(functor, kiln::types<Args...>, {.target = "sm_90"}).image(),
                  Not(HasSubstr(".extern .func")));
  }
};

template <class T> std::vector<T> counting(std::size_t count) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), T{});
  return values;
}

template <class T> std::vector<T> random_values(std::size_t count, T lowest, T highest, unsigned seed = 1) {
  std::mt19937 generator(seed);
  std::conditional_t<std::is_integral_v<T>, std::uniform_int_distribution<T>,
                     std::uniform_real_distribution<T>>
      distribution(lowest, highest);
  std::vector<T> values(count);
  for (T& value : values)
    value = distribution(generator);
  return values;
}

} // namespace test

// One suite, which runs on every device present.
#pragma once

#include "support/environment.hpp"
#include "support/images.hpp"
#include "support/matchers.hpp"
#include "support/process.hpp"

#include <kiln/kiln.hpp>

#include <numeric>
#include <random>

namespace test {

using kiln::launch;

#define SKIP_ON_OPENCL(feature)                                                                              \
  if (is_opencl())                                                                                           \
  GTEST_SKIP() << "the OpenCL device lacks " feature

class Conformance : public testing::TestWithParam<std::string> {
protected:
  void SetUp() override { kiln::Device::select(GetParam()); }
  /// Once for the suite, it also compiles each kernel that the test used for GPUs that need not be present.
  void TearDown() override;

  static bool is_cpu() { return GetParam() == "cpu:0"; }
  static bool is_opencl() { return GetParam().starts_with("opencl"); }
  /// Each size that the device can run.
  static std::vector<unsigned> wave_sizes();

  /// What `function` returns for each input, on the device.
  template <class Function, class T> static auto on_device(const Function& function,
                                                           const std::vector<T>& inputs) {
    using Result = std::invoke_result_t<Function, T>;
    const kiln::Array<T> in(inputs);
    const auto out = kiln::Array<Result>::uninitialized(inputs.size());
    launch(kiln::threads(inputs.size()), [=] { out[kiln::global_id()] = function(in[kiln::global_id()]); });
    return out.to_vector();
  }

  template <class Function, class T> static void expect_as_host(const Function& function,
                                                                const std::vector<T>& inputs) {
    for (std::size_t i = 0; const auto& actual : on_device(function, inputs)) {
      ASSERT_EQ(actual, function(inputs[i])) << "input " << i;
      ++i;
    }
  }

  /// For results that are arrays of numbers, each within `tolerance` times the larger of one and itself.
  template <class Function, class T> static void
  expect_near_host(const Function& function, const std::vector<T>& inputs, double tolerance) {
    for (std::size_t i = 0; const auto& actual : on_device(function, inputs)) {
      const auto expected = function(inputs[i]);
      for (std::size_t k = 0; k < expected.size(); ++k)
        ASSERT_NEAR(actual[k], expected[k], tolerance * std::max<double>(1, std::abs(expected[k])))
            << "input " << i << ", result " << k;
      ++i;
    }
  }

  static kiln::Failure failure_at_next_wait() {
    try {
      kiln::synchronize();
    } catch (const kiln::KernelError& error) {
      return error.failure();
    }
    ADD_FAILURE() << "no kernel failed";
    return {};
  }

private:
  TemporaryDirectory directory_;
  Setting recording_{"KILN_RECORD", directory_ / "jobs"};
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

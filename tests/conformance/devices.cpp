#include "conformance/conformance.hpp"

#include <algorithm>

namespace test {
namespace {

std::vector<std::string> device_ids() {
  std::vector<std::string> ids;
  for (const kiln::Device& device : kiln::Device::all())
    ids.push_back(device.id());
  // Asking would load the driver into every test's process.
  if (exists(prefix() / "pocl"))
    ids.emplace_back("opencl:0");
  return ids;
}

INSTANTIATE_TEST_SUITE_P(, Conformance, testing::ValuesIn(device_ids()), [](const auto& instance) {
  std::string name = instance.param;
  std::erase(name, ':');
  return name;
});

TEST_P(Conformance, TheSelectedDeviceIsCurrent) {
  EXPECT_EQ(kiln::Device::current().id(), GetParam());
  EXPECT_EQ(kiln::Array<int>(1).device(), kiln::Device::current());
  EXPECT_EQ(kiln::Stream().device(), kiln::Device::current());
}

TEST_P(Conformance, RefusesAnArrayOrStreamOfAnotherDevice) {
  const std::vector<kiln::Device> devices = kiln::Device::all();
  if (devices.size() == 1)
    GTEST_SKIP() << "needs two devices";
  const kiln::Device other = devices[devices[0] == kiln::Device::current() ? 1 : 0];
  const auto foreign = kiln::Array<int>::uninitialized(1, other);
  const auto kernel = kiln::function([](kiln::Span<int> out) { out[0] = 1; }, kiln::types<kiln::Span<int>>);
  EXPECT_THAT(MESSAGE_OF(kiln::Error, kernel(kiln::threads(1), foreign)),
              HasSubstr("argument 1 is an Array on " + other.id()));
  EXPECT_THAT(MESSAGE_OF(kiln::Error, kiln::launch(kiln::threads(1), [=] { foreign[0] = 1; })),
              HasSubstr("capture foreign is an Array on " + other.id()));
  EXPECT_THAT(MESSAGE_OF(kiln::Error, kernel(kiln::threads(1).on(kiln::Stream(other)), kiln::Array<int>(1))),
              HasSubstr("the stream is on " + other.id()));
}

} // namespace
} // namespace test

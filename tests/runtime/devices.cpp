#include "support/matchers.hpp"
#include "support/process.hpp"

#include <kiln/kiln.hpp>

#include <thread>

namespace test {
namespace {

TEST(Devices, TheCpuIsAlwaysThereAndLast) {
  const kiln::Device cpu = kiln::Device::all().back();
  EXPECT_EQ(cpu.id(), "cpu:0");
  for (const std::string& description : {std::string("cpu"), std::string("CPU:0"), cpu.name().substr(1)})
    EXPECT_EQ(kiln::Device::find(description), cpu);
}

TEST(Devices, AnUnknownOneIsAnErrorThatListsTheRest) {
  for (const char* description : {"cuda:99", "hip:99", ""})
    EXPECT_THAT(MESSAGE_OF(kiln::DeviceError, kiln::Device::select(description)),
                AllOf(HasSubstr("no device matches"), HasSubstr("cpu:0")));
}

TEST(Devices, ASelectionIsForOneThread) {
  const kiln::Device first = kiln::Device::select(kiln::Device::all().front().id());
  std::thread([] { EXPECT_EQ(kiln::Device::select("cpu").id(), "cpu:0"); }).join();
  EXPECT_EQ(kiln::Device::current(), first);
}

TEST(Devices, HipfunctionCompilesWithoutADeviceIfGivenATarget) {
  const auto nothing = [] {};
  if (kiln::Device::all().front().id().starts_with("hip"))
    GTEST_SKIP() << "needs a machine without an AMD GPU";
  EXPECT_THAT(MESSAGE_OF(kiln::DeviceError, kiln::hipfunction(nothing, kiln::types<>)),
              HasSubstr("set .target"));
  const kiln::Kernel kernel = kiln::hipfunction(nothing, kiln::types<>, {.target = "gfx90a:xnack-"});
  EXPECT_EQ(kernel.target(), "gfx90a:xnack-");
  EXPECT_TRUE(kiln::hipfunction(nothing, kiln::types<>, {.target = "gfx90a:xnack-"}).cache_hit());
  EXPECT_THAT(MESSAGE_OF(kiln::DeviceError, kernel(kiln::threads(1))),
              HasSubstr("compiled for gfx90a:xnack-, and there is no such device"));
  EXPECT_THAT(MESSAGE_OF(kiln::CompileError, kiln::hipfunction(nothing, kiln::types<>, {.target = "sm_90"})),
              HasSubstr("hipfunction cannot compile for 'sm_90'"));
}

TEST(Devices, CufunctionIsPinnedToNvidia) {
  const auto write = [](kiln::Span<int> out) { out[0] = 1; };
  const kiln::Device first = kiln::Device::all().front();
  kiln::Device::select("cpu");
  if (first.id() == "cpu:0") {
    EXPECT_THAT(MESSAGE_OF(kiln::DeviceError, kiln::cufunction(write, kiln::types<kiln::Span<int>>)),
                HasSubstr("no NVIDIA GPU"));
    return;
  }
  const auto out = kiln::Array<int>::uninitialized(1, first);
  kiln::cufunction(write, kiln::types<kiln::Span<int>>)(kiln::threads(1), out);
  EXPECT_THAT(out.to_vector(), ElementsAre(1));
  kiln::Device::select(first.id());
}

TEST(Environment, ChoosesTheDeviceTheLogAndTheCompiler) {
  const auto run_example = [](const char* setting) {
    return run({"env", "KILN_LOG=", "KILN_CACHE_MIB=0", setting, tool("axpy"), example("axpy.hpp")});
  };
  EXPECT_THAT(run_example("KILN_DEVICE=cpu").out, HasSubstr(kiln::Device::find("cpu").name()));
  EXPECT_THAT(run_example("KILN_DEVICE=abacus").err,
              HasSubstr("no device matches 'abacus', which KILN_DEVICE asks for"));
  EXPECT_THAT(run_example("KILN_LOG=compile").err,
              testing::MatchesRegex("(kiln: compiled [^\n]* ms [^\n]*\n){4}"));
  EXPECT_EQ(run_example("KILN_DEVICE=").err, "");
  EXPECT_THAT(run_example("KILN_COMPILER=off").err, HasSubstr("KILN_COMPILER is off"));
  EXPECT_THAT(run_example("KILN_COMPILER=/no/such/kiln").err,
              HasSubstr("cannot start Kiln's compiler '/no/such/kiln'"));
}

float halve(float value) { return value / 2; }

TEST(DeviceFunctions, AreMadeOfLambdasAndFunctions) {
  const auto add = [](auto a, auto b) { return a + b; };
  EXPECT_THAT(kiln::device_function(add, kiln::types<int, double>, {.name = "add", .target = "sm_80"}),
              testing::FieldsAre("add", "sm_80",
                                 AllOf(ContainsRegex(".visible .func +\\(.param .b64 func_retval0\\) add"),
                                       Not(HasSubstr(".entry")))));
  EXPECT_THAT(kiln::device_function(halve, kiln::types<float>, {.target = "gfx1100"}).code,
              HasSubstr("kiln_halve"));
  EXPECT_THAT(MESSAGE_OF(kiln::CompileError,
                         kiln::device_function([n = 1] { return n; }, kiln::types<>, {.target = "sm_80"})),
              HasSubstr("a device function cannot have captures"));
}

} // namespace
} // namespace test

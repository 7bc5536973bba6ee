#include "hip/double.hpp"
#include "support/environment.hpp"
#include "support/images.hpp"
#include "support/matchers.hpp"
#include "support/process.hpp"

#include <job/abi.hpp>
#include <kiln/kiln.hpp>

#include <hip/hip_runtime_api.h>

#include <cstring>
#include <thread>

namespace test {
namespace {

using hip_double::state;

class Hip : public testing::Test {
protected:
  void SetUp() override {
    // Makes the thread's stream, so that no test sees that.
    std::ignore = kiln::Stream::current(context.select("hip:0"));
    state().calls.clear();
    state().launches.clear();
  }
  void TearDown() override { EXPECT_THAT(state().misuses, testing::IsEmpty()); }

  kiln::Context context;

  static std::vector<std::string> take_calls() { return std::exchange(state().calls, {}); }

  template <class T> static T launched(std::size_t offset, std::size_t launch = state().launches.size() - 1) {
    T value{};
    state().launches.at(launch).bytes.copy(reinterpret_cast<char*>(&value), sizeof value, offset);
    return value;
  }

  static std::string last_disassembly() {
    return output_of({tool("kiln"), "inspect", "-d",
                      TemporaryDirectory().write("k.hsaco", state().launches.back().code_object)});
  }
};

struct Scale {
  char tag;
  void operator()(float factor, kiln::Span<float> values) const { values[kiln::global_id()] *= factor; }
};
constexpr auto scale_types = kiln::types<float, kiln::Span<float>>;

TEST_F(Hip, ListsTheDevicesOfTheRuntimeThatIsLoaded) {
  const kiln::Device device = kiln::Device::find("hip");
  EXPECT_THAT(std::tuple(device.id(), device.name(), device.target(), device.memory_bytes()),
              testing::FieldsAre("hip:0", "Test double", "gfx90a:sramecc+:xnack-", std::size_t{2} << 30U));
  EXPECT_EQ(kiln::Device::find("hip:1").target(), "gfx1100");
  EXPECT_THAT(read_file("/proc/self/maps"), Not(HasSubstr("libamdhip64.so.5")));
}

TEST_F(Hip, ALaunchMakesTheExpectedCallsWithTheExpectedBytes) {
  const kiln::Array<float> values{1, 2, 3};
  EXPECT_THAT(take_calls(), ElementsAre("hipMalloc", "hipMemcpyAsync", "hipStreamSynchronize"));
  const kiln::Kernel kernel = kiln::hipfunction(Scale{'k'}, scale_types);
  EXPECT_THAT(take_calls(), ElementsAre("hipModuleLoadData", "hipModuleGetFunction"));
  kernel(kiln::grid({5, 6, 7}, {64, 2}).shared(96), 2.5F, values);
  EXPECT_THAT(take_calls(), ElementsAre("hipModuleLaunchKernel"));

  constexpr std::size_t start = sizeof(kiln::abi::LaunchHeader);
  EXPECT_THAT(state().launches,
              ElementsAre(testing::FieldsAre(0, kernel.image(), ElementsAre(5, 6, 7), ElementsAre(64, 2, 1),
                                             96, testing::SizeIs(start + 24))));
  EXPECT_THAT(launched<kiln::abi::LaunchHeader>(0).count, ElementsAre(320, 12, 7));
  EXPECT_EQ(launched<char>(start), 'k');
  EXPECT_EQ(launched<float>(start + 4), 2.5F);
  EXPECT_EQ(launched<float*>(start + 8), values.data());
  EXPECT_EQ(launched<std::size_t>(start + 16), 3);
}

kiln::Global<int> seed = 17;

TEST_F(Hip, GlobalsAndLargeArgumentsAreInDeviceMemory) {
  std::array<int, 2000> large{};
  large.back() = 5;
  kiln::launch(kiln::threads(1), [=] { *seed += large[kiln::global_id()]; });
  EXPECT_EQ(state().launches.back().bytes.size(), sizeof(kiln::abi::LaunchHeader) + sizeof(void*));
  const auto* block = launched<const int*>(sizeof(kiln::abi::LaunchHeader));
  EXPECT_EQ(block[large.size() - 1], 5);
  EXPECT_EQ(**reinterpret_cast<const int* const*>(block + large.size()), 17);
}

TEST_F(Hip, ReleasesAllThatItMakes) {
  const auto before = state().live;
  {
    const kiln::Context own;
    own.select("hip");
    std::jthread([own] {
      own.select("hip:1");
      kiln::launch(kiln::threads(1), [] { *seed = *std::make_unique<volatile int>(__builtin_printf("a")); });
    }).join();
    kiln::launch(kiln::threads(1), Scale{}, 1.F, kiln::Array<float>(1));
    const kiln::Stream stream;
    const kiln::Array<int> pinned(1, kiln::Memory::pinned);
    const kiln::Array<int> managed(1, kiln::Memory::managed);
    const kiln::Event event(stream);
    stream.wait_for(event);
    EXPECT_EQ(kiln::Event().milliseconds_since(event), 1.5);
    EXPECT_THAT(state().calls,
                testing::IsSupersetOf({"hipHostMalloc", "hipMallocManaged", "hipStreamWaitEvent"}));
  }
  EXPECT_EQ(state().live, before);
  EXPECT_EQ(kiln::Device::current(), kiln::Device::all().front());
}

TEST_F(Hip, UnloadsAModuleThatNothingNeeds) {
  const Setting few("KILN_MAX_KERNELS", "4");
  const auto numbered = [](int number) {
    return kiln::function(kiln::Source::text("void k() {} // " + std::to_string(number)), "k");
  };
  const kiln::Kernel held = numbered(0);
  for (int number = 1; number < 20; ++number)
    numbered(number)(kiln::threads(1));
  held(kiln::threads(1));
  EXPECT_EQ(std::ranges::count_if(state().live, [](const auto& entry) { return entry.second == "module"; }),
            5);
}

TEST_F(Hip, LeavesTheApplicationsDeviceCurrent) {
  context.select("hip:1");
  kiln::launch(kiln::threads(1), Scale{}, 1.F, kiln::Array<float>(1));
  int current = -1;
  ASSERT_EQ(hipGetDevice(&current), hipSuccess);
  EXPECT_EQ(current, 0);
  EXPECT_EQ(state().launches.back().device, 1);
}

TEST_F(Hip, AnImageGoesOnlyToADeviceWhoseFeaturesMatch) {
  const auto device_of = [](const char* target) {
    kiln::hipfunction([] {}, kiln::types<>, {.target = target})(kiln::threads(1));
    return state().launches.back().device;
  };
  EXPECT_EQ(device_of("gfx90a"), 0);
  EXPECT_EQ(device_of("gfx90a:sramecc+:xnack-"), 0);
  EXPECT_EQ(device_of("gfx1100"), 1);
  EXPECT_THAT(MESSAGE_OF(kiln::DeviceError, device_of("gfx90a:xnack+")),
              HasSubstr("compiled for gfx90a:xnack+, and there is no such device"));
}

TEST_F(Hip, MoreThreadsThanOneGridTakesAreSplitOrRefused) {
  constexpr std::uint64_t count = (std::uint64_t{1} << 33U) + 5;
  kiln::launch(kiln::threads(count), Scale{}, 1.F, kiln::Array<float>(1));
  std::uint64_t next = 0;
  for (std::size_t launch = 0; launch < state().launches.size(); ++launch) {
    const auto header = launched<kiln::abi::LaunchHeader>(0, launch);
    EXPECT_EQ(header.origin[0], std::exchange(next, next + header.count[0]));
  }
  EXPECT_EQ(next, count);
  const auto waits = [] { kiln::barrier(); };
  EXPECT_THAT(MESSAGE_OF(kiln::Error, kiln::launch(kiln::grid(1 << 22, 1024), waits)),
              HasSubstr("the limit is 4194303"));
  EXPECT_THAT(MESSAGE_OF(kiln::Error, kiln::launch(kiln::grid(1, 1).shared(100 << 10), waits)),
              HasSubstr("the limit for both is 65536"));
}

struct AddToBoth {
  void operator()(kiln::Span<float> first, int* second) const {
    kiln::atomic_add(&first[kiln::global_id()], 1);
    kiln::atomic_max(second + kiln::global_id(), 1);
  }
};

TEST_F(Hip, HardwareAtomicsAreOnlyForArgumentsInDeviceMemory) {
  using kiln::Memory;
  const auto hardware_atomics = [](Memory first, int* second, std::optional<bool> is_unsafe = {}) {
    kiln::function(AddToBoth{}, kiln::types<kiln::Span<float>, int*>,
                   {.unsafe_fp_atomics = is_unsafe})(kiln::threads(1), kiln::Array<float>(1, first), second);
    const std::string code = last_disassembly();
    return std::pair(count_of("global_atomic_add_f32", code), count_of("global_atomic_smax", code));
  };
  const kiln::Array<int> on_device(4);
  const kiln::Array<int> managed(4, Memory::managed);
  void* foreign = nullptr;
  ASSERT_EQ(hipMalloc(&foreign, sizeof(int)), hipSuccess);
  int& unknown = *static_cast<int*>(foreign);
  EXPECT_THAT(hardware_atomics(Memory::device, on_device.data() + 3), testing::Pair(1, 1));
  EXPECT_THAT(hardware_atomics(Memory::pinned, on_device.data()), testing::Pair(0, 1));
  EXPECT_THAT(hardware_atomics(Memory::device, managed.data()), testing::Pair(1, 0));
  EXPECT_THAT(hardware_atomics(Memory::managed, &unknown), testing::Pair(0, 0));
  EXPECT_THAT(hardware_atomics(Memory::managed, &unknown, true), testing::Pair(1, 0));
  EXPECT_THAT(hardware_atomics(Memory::device, on_device.data(), false), testing::Pair(0, 1));
}

TEST_F(Hip, ABundleServesItsBestImageAndItsVariantWithoutACompiler) {
  const TemporaryDirectory directory;
  const std::string source =
      directory.write("k.hpp", "void k(float* sum) { kiln::atomic_add(sum + kiln::global_id(), 1); }");
  output_of({tool("kiln"), "compile", source, "--kernel", "k", "--types", "float*", "--target", "gfx90a",
             "--target", "gfx90a:xnack-", "--target", "gfx90a:xnack+", "-o", directory / "k.kiln"});
  kiln::load_bundle(directory / "k.kiln");
  const Setting off("KILN_COMPILER", "off");
  kiln::function(kiln::Source::file(source), "k", {"float *"})(kiln::threads(1),
                                                               kiln::Array<float>(1).data());
  EXPECT_THAT(last_disassembly(), AllOf(HasSubstr("gfx90a:xnack-"), HasSubstr("global_atomic_add_f32")));
  context.select("hip:1");
  EXPECT_THAT(MESSAGE_OF(kiln::CompileError, kiln::function(kiln::Source::file(source), "k", {"float*"})),
              AllOf(HasSubstr("cannot get k(float*) for gfx1100"),
                    HasSubstr("has it only for gfx90a gfx90a:xnack- gfx90a:xnack+")));
}

TEST_F(Hip, ACachedImageThatTheDriverRefusesIsCompiledAgain) {
  const Setting one("KILN_MAX_KERNELS", "1");
  const auto is_hit = [](const char* text) {
    return kiln::function(kiln::Source::text(text), "k").cache_hit();
  };
  EXPECT_FALSE(is_hit("void k() {} // first"));
  EXPECT_FALSE(is_hit("void k() {} // second"));
  state().failures["hipModuleLoadData"] = hipErrorInvalidImage;
  EXPECT_FALSE(is_hit("void k() {} // first"));
  EXPECT_TRUE(is_hit("void k() {} // second"));
}

TEST_F(Hip, EachCallThatFailsIsAnErrorThatNamesItAndLeaksNothing) {
  int serial = 0;
  const auto attempt = [&serial] {
    const kiln::Stream stream;
    const kiln::Array<int> managed(1, kiln::Memory::managed);
    const auto kernel = kiln::function(
        kiln::Source::text("void k() { __builtin_printf(\"%d\", " + std::to_string(++serial) + "); }"), "k");
    const kiln::Event start(stream);
    kernel(kiln::threads(1).on(stream));
    stream.wait_for(start);
    std::ignore = start.is_reached();
    std::ignore = kiln::Event(stream).milliseconds_since(start);
  };
  const auto held = [] {
    kiln::Device::current().trim();
    return std::ranges::count_if(state().live, [](const auto& entry) { return entry.second != "module"; });
  };
  const auto before = held();
  for (const std::string name :
       {"hipStreamCreateWithFlags", "hipHostMalloc", "hipMalloc", "hipMemcpyAsync", "hipMallocManaged",
        "hipMemsetD8Async", "hipStreamSynchronize", "hipModuleLoadData", "hipModuleGetFunction",
        "hipEventCreateWithFlags", "hipEventRecord", "hipStreamAddCallback", "hipModuleLaunchKernel",
        "hipStreamWaitEvent", "hipEventQuery", "hipEventSynchronize", "hipEventElapsedTime"}) {
    state().failures[name] = hipErrorUnknown;
    EXPECT_EQ(MESSAGE_OF(kiln::DeviceError, attempt()),
              name + " failed with hipErrorOther (999): as the test asked");
    EXPECT_EQ(held(), before) << name;
  }
  EXPECT_NO_THROW(attempt());

  state().failures = {{"hipEventQuery", hipErrorNotReady}};
  EXPECT_FALSE(kiln::Event().is_reached());
}

TEST_F(Hip, ThePoolReleasesAndRetriesBeforeItRunsOut) {
  std::ignore = kiln::Array<char>(1000);
  take_calls();
  state().failures = {{"hipMalloc", hipErrorOutOfMemory}};
  const auto kept = kiln::Array<char>::uninitialized(5000);
  EXPECT_THAT(take_calls(), ElementsAre("hipMalloc", "hipFree", "hipMalloc"));
  const Setting full("HIP_DOUBLE_FAIL", "hipMalloc=2");
  EXPECT_THAT(MESSAGE_OF(kiln::OutOfMemory, kiln::Array<char>(512)),
              HasSubstr("cannot allocate 512 bytes on hip:0"));
}

TEST_F(Hip, ThePoolOrdersAnotherStreamAndNeverWaits) {
  const kiln::Stream other;
  const kiln::Kernel kernel = kiln::function(Scale{}, scale_types);
  const auto used_once = [&] {
    const auto values = kiln::Array<float>::uninitialized(64);
    kernel(kiln::threads(1), 1.F, values);
    return values.data();
  };
  state().is_busy = true;
  const float* first = used_once();
  take_calls();
  EXPECT_EQ(used_once(), first);
  EXPECT_THAT(take_calls(), ElementsAre("hipModuleLaunchKernel"));
  const auto again = kiln::Array<float>::uninitialized(64);
  for (int launch = 0; launch < 2; ++launch)
    kernel(kiln::threads(1).on(other), 1.F, again.span());
  EXPECT_THAT(take_calls(), ElementsAre("hipEventCreateWithFlags", "hipEventRecord", "hipStreamWaitEvent",
                                        "hipModuleLaunchKernel", "hipModuleLaunchKernel"));
  state().is_busy = false;
}

TEST_F(Hip, ACapturedStreamIsNeverWaitedFor) {
  const kiln::Stream stream;
  std::ignore = stream.native_handle();
  const kiln::Array<float> values(1);
  state().is_capturing = true;
  kiln::launch(kiln::threads(1).on(stream), Scale{}, 1.F, values);
  take_calls();
  kiln::synchronize();
  EXPECT_THAT(take_calls(), ElementsAre("hipStreamSynchronize")) << "for the default stream alone";
  const auto prints = [] { __builtin_printf("a"); };
  EXPECT_THAT(MESSAGE_OF(kiln::Error, kiln::launch(kiln::threads(1).on(stream), prints)),
              HasSubstr("a graph cannot capture a kernel that prints"));
  state().is_capturing = false;
}

TEST_F(Hip, DevicesAreChosenByNumberAndAProhibitedOneIsSkipped) {
  EXPECT_EQ(context.find("#1 DOUBLE").id(), "hip:1");
  EXPECT_EQ(context.find(" #0  test double ").id(), "hip:0");
  EXPECT_THAT(MESSAGE_OF(kiln::DeviceError, context.find("#2 double")),
              HasSubstr("no device matches '#2 double'"));
  const Setting prohibited("HIP_DOUBLE_PROHIBITED", "1");
  EXPECT_EQ(kiln::Context().find("hip").id(), "hip:1");
}

TEST(HipDiscovery, NoDeviceIsQuietAndABrokenDriverIsNot) {
  const auto list = [](const std::string& failure) {
    return run({"env", "CUDA_VISIBLE_DEVICES=", "ROCM_PATH=" + (prefix() / "share/kiln/hip-double").string(),
                "HIP_DOUBLE_FAIL=" + failure, tool("kiln"), "devices"});
  };
  EXPECT_THAT(list("").out, ContainsRegex("hip:0 +gfx90a:sramecc\\+:xnack- +2.0 GiB +Test double"));
  for (const char* none : {"hipInit=100", "hipInit=101", "hipGetDeviceCount=100"})
    EXPECT_THAT(list(none), testing::FieldsAre(0, Not(HasSubstr("hip:")), ""));
  for (const std::string call : {"hipInit", "hipGetDeviceCount", "hipGetDeviceProperties"})
    EXPECT_THAT(list(call + "=999"),
                testing::FieldsAre(0, HasSubstr("cpu:0"),
                                   testing::StartsWith("kiln: not using AMD GPUs: " + call + " failed")));

  const TemporaryDirectory rocm;
  rocm.write("lib/libamdhip64.so.6", "not a library");
  EXPECT_THAT(run({"env", "CUDA_VISIBLE_DEVICES=", "ROCM_PATH=" + rocm / "", tool("kiln"), "devices"}).err,
              HasSubstr("not using AMD GPUs: cannot load"));
}

} // namespace
} // namespace test

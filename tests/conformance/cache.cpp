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
                          .wavefront_size = wave_sizes().front(),
                          .unsafe_fp_atomics = true,
                          .max_threads = 128,
                          .max_registers = 32,
                          .always_inline = true,
                          .target = kiln::Device::current().target(),
                          .debug = true,
                          .min_threads = 96,
                          .code_object_version = 6};
  const auto kernel = kiln::function(Add<3>{}, kiln::types<kiln::Span<int>>, all);
  kernel(kiln::threads(500), total);
  EXPECT_THAT(total.to_vector(), ElementsAre(1500));
  EXPECT_EQ(kernel.symbol(), "my_kernel");
  kernel(kiln::threads(3, 2), total);
  EXPECT_THAT(total.to_vector(), ElementsAre(1518));
  EXPECT_THAT(MESSAGE_OF(kiln::Error, kernel(kiln::grid(1, 64), total)),
              HasSubstr("this kernel needs at least 96"));
  // SPIR-V gets no line tables.
  EXPECT_EQ(kernel.image().find("cache.cpp") == std::string::npos, is_opencl());
}

TEST_P(Conformance, AKernelReportsItsResources) {
  SKIP_ON_OPENCL("a way to ask what a kernel uses");
  const auto kernel = kiln::function(
      [](kiln::Span<int> out) {
        const auto cells = kiln::shared<int, 1000>();
        cells[kiln::thread_id()] = out[0];
        kiln::barrier();
        out[1] = cells[out[2]];
      },
      kiln::types<kiln::Span<int>>);
  ASSERT_EQ(kernel.resources().has_value(), !is_cpu());
  if (const std::optional<kiln::Resources> used = kernel.resources())
    EXPECT_THAT(*used,
                testing::FieldsAre(AllOf(testing::Gt(3), testing::Le(32)), testing::_,
                                   AllOf(testing::Ge(4000), testing::Le(4096)), 0, testing::Optional(1.0)));
}

TEST_P(Conformance, AKernelOutlivesItsPlaceInTheCache) {
  const Setting few("KILN_MAX_KERNELS", "2");
  const kiln::Array<int> total(1);
  const auto held = kiln::function(Add<100>{}, kiln::types<kiln::Span<int>>);
  const kiln::Stream failing;
  kiln::function(kiln::Source::text("void k() { kiln::fail(5); }"), "k")(kiln::threads(1).on(failing));
  for (int round = 0; round < 2; ++round)
    std::apply([&](auto... kernels) { (launch(kiln::threads(1), kernels, total), ...); },
               std::tuple<Add<101>, Add<102>, Add<103>>());
  held(kiln::threads(1), total);
  EXPECT_THAT(MESSAGE_OF(kiln::KernelError, failing.synchronize()),
              HasSubstr("k failed at <source>:1 in thread (0, 0, 0): code 5"));
  EXPECT_THAT(total.to_vector(), ElementsAre(712));
}

TEST_P(Conformance, AnEditedImageTakesAKernelsPlace) {
  const auto storing = [](const char* value) {
    return kiln::function(
        kiln::Source::text("void k(kiln::Span<int> out) { out[0] = VALUE; }", {.defines = {value}}), "k",
        {"kiln::Span<int>"});
  };
  const TemporaryDirectory directory;
  const kiln::Kernel original = storing("VALUE=1");
  const std::string other = storing("VALUE=2").image();
  const kiln::Array<int> out(1);
  original.with_image(directory.write("edited", other))(kiln::threads(1), out);
  EXPECT_THAT(out.to_vector(), ElementsAre(2));
  original(kiln::threads(1), out);
  EXPECT_THAT(out.to_vector(), ElementsAre(1));
  EXPECT_THROW(std::ignore = original.with_image(directory.write("half", other.substr(0, other.size() / 2))),
               kiln::Error);
  EXPECT_THAT(MESSAGE_OF(kiln::Error, original.with_image(directory / "none")), HasSubstr("No such file"));
}

TEST_P(Conformance, AKernelShowsEachStage) {
  const auto stage = [](const char* name, const char* part) {
    return testing::FieldsAre(name, HasSubstr(part));
  };
  EXPECT_THAT(kiln::function(Add<7>{}, kiln::types<kiln::Span<int>>, {.name = "seven"}).stages(),
              ElementsAre(stage("portable.ll", "alloca"), stage("flattened.ll", "@kiln_scoped"),
                          stage("lowered.ll", "@seven"), stage("optimised.ll", "atomicrmw add"),
                          stage("assembly.s", "seven")));
}

} // namespace
} // namespace test

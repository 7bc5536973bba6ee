// OpenCL C and the application's own queue, on any OpenCL device. The conformance suite covers SPIR-V.
#include "support/environment.hpp"
#include "support/matchers.hpp"
#include "support/process.hpp"

#include <kiln/kiln.hpp>

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>

namespace test {
namespace {

kiln::Source opencl(const std::string& text) {
  return kiln::Source::text(text, {.dialect = kiln::Dialect::opencl});
}

class Opencl : public testing::Test {
protected:
  void SetUp() override {
    if (context.opencl_devices().empty())
      GTEST_SKIP() << "needs an OpenCL driver; tools/dev installs PoCL where it has micromamba";
    context.select("opencl");
  }

  static int result_of(const kiln::Kernel& kernel) {
    const kiln::Array<int> out(1);
    kernel(kiln::threads(1), out);
    return out.get(0);
  }

  TemporaryDirectory directory;
  kiln::Context context{{.cache_directory = directory / "cache"}};
};

TEST_F(Opencl, PassesEachKindOfArgument) {
  const kiln::Source source =
      kiln::Source::text(R"(#include "types.h"
    kernel void other(int unused) {}
    kernel void k(global const float* in, global long* out, constant int* table, local float* tile, int2 pair, big_t big, Pair own) {
      const size_t t = get_local_id(0);
      tile[t] = in[get_global_id(0)];
      barrier(CLK_LOCAL_MEM_FENCE);
      out[get_global_id(0)] = (long)tile[get_local_size(0) - 1 - t] * SCALE + table[1] + pair.y + big + own.b + MORE;
    })",
                         {.defines = {"SCALE=(5 + 5)"},
                          .headers = {{"types.h", "typedef long big_t; typedef struct { int a, b; } Pair;"}},
                          .dialect = kiln::Dialect::opencl,
                          .flags = {"-DMORE=1", "-cl-mad-enable"}});
  EXPECT_THAT(source.kernels(), testing::UnorderedElementsAre("other", "k"));
  const kiln::Kernel kernel = kiln::function(source, "k");
  const kiln::Array<float> in{1, 2, 3, 4};
  const kiln::Array<long> out(4);
  const kiln::Array<int> table{0, 100};
  const auto launch = [&](const auto& input, const kiln::Shape& shape) {
    kernel(shape, input, out, table.data(), 2 * sizeof(float), std::array{0, 1000}, 1L << 40,
           std::array{0, 10000});
  };
  launch(in, kiln::grid(2, 2));
  constexpr long rest = (1L << 40) + 11101;
  EXPECT_THAT(out.to_vector(), ElementsAre(rest + 20, rest + 10, rest + 40, rest + 30));
  EXPECT_THAT(MESSAGE_OF(kiln::Error, launch(table, kiln::grid(2, 2))),
              HasSubstr("argument 1 must be 'const float*'"));
  EXPECT_THAT(MESSAGE_OF(kiln::Error, launch(in, kiln::grid(2, 2).shared(8))),
              HasSubstr("as the argument for its pointer"));
}

TEST_F(Opencl, AKernelWithNoParametersBuildsOrIsNamedAsTheCause) {
  try {
    EXPECT_THAT(opencl("kernel void k() {}").kernels(), ElementsAre("k"));
  } catch (const kiln::CompileError& error) {
    EXPECT_THAT(error.what(),
                AllOf(HasSubstr("(NVIDIA CUDA)"), HasSubstr("a kernel that has no parameters")));
  }
}

TEST_F(Opencl, RunsExactlyTheThreadsAskedFor) {
  const kiln::Array<int> out(1100UL * 3);
  kiln::function(
      opencl("kernel void k(global int* p) { p[get_global_id(1) * 1100 + get_global_id(0)] += 1; }"),
      "k")(kiln::threads(1009, 2), out);
  const std::vector<int> values = out.to_vector();
  EXPECT_EQ(std::ranges::count(values, 1), 2018);
  EXPECT_EQ(values[1100 + 1008], 1);
}

TEST_F(Opencl, BuildsASourceOnceUntilAHeaderChanges) {
  directory.write("inner/n.h", "#define N 1\n");
  directory.write("outer.h", "#include \"inner/n.h\"\n");
  const std::string file =
      directory.write("k.cl", "\xEF\xBB\xBF#include \"outer.h\"\r\nkernel void a(global int* p) { *p = N; "
                              "}\r\nkernel void b(global int* p) { *p = N + 1; }");
  EXPECT_EQ(result_of(kiln::function(kiln::Source::file(file), "a")), 1);
  const kiln::Context second({.cache_directory = directory / "cache"});
  second.select("opencl");
  const kiln::Kernel cached = kiln::function(kiln::Source::file(file), "b");
  EXPECT_TRUE(cached.cache_hit());
  EXPECT_EQ(result_of(cached), 2);
  directory.write("inner/n.h", "#define N 10\n");
  EXPECT_EQ(result_of(kiln::function(kiln::Source::file(file), "b")), 11);
}

TEST_F(Opencl, LoadsAProgramsBinaryFromAFile) {
  const std::string binary = kiln::function(opencl("kernel void k(global int* p) { *p = 77; }"), "k").image();
  EXPECT_EQ(result_of(kiln::function(kiln::Source::file(directory.write("k.clbin", binary)), "k")), 77);
  EXPECT_THAT(MESSAGE_OF(kiln::Error,
                         kiln::function(
                             kiln::Source::file(directory.write("bad.clbin", std::string(100, 'x'))), "k")),
              HasSubstr("failed with CL_"));
}

TEST_F(Opencl, ErrorsNameTheirCause) {
  EXPECT_THAT(MESSAGE_OF(kiln::CompileError,
                         kiln::function(
                             kiln::Source::file(directory.write("bad.cl", "\nkernel void k() { oops(); x; }"),
                                                {.defines = {"A"}}),
                             "k")),
              HasSubstr("bad.cl:2"));
  const kiln::Source source = opencl("kernel void k(global int* p) { *p = 1; }");
  EXPECT_THAT(MESSAGE_OF(kiln::CompileError, kiln::function(source, "j")),
              HasSubstr("no kernel 'j'; it has [k]"));
  const kiln::Kernel kernel = kiln::function(source, "k");
  EXPECT_THAT(
      MESSAGE_OF(kiln::OutOfMemory, kiln::Buffer::uninitialized(kiln::Device::current().memory_bytes() + 1)),
      HasSubstr("on opencl:0"));
  context.select("cpu");
  EXPECT_THAT(MESSAGE_OF(kiln::CompileError, kiln::function(source, "k")),
              HasSubstr("needs an OpenCL device"));
  EXPECT_THAT(MESSAGE_OF(kiln::Error, kernel(kiln::threads(1), kiln::Array<int>(1))),
              HasSubstr("an Array on cpu:0"));
}

TEST_F(Opencl, AdoptsTheApplicationsQueueAndMemory) {
  const cl::Context own(CL_DEVICE_TYPE_ALL);
  const cl::CommandQueue queue(own, CL_QUEUE_PROFILING_ENABLE);
  EXPECT_THAT(MESSAGE_OF(kiln::Error, kiln::Stream::adopt(queue())), HasSubstr("Device::of_opencl_queue"));
  const kiln::Device device = context.of_opencl_queue(queue());
  device.make_current();
  const kiln::Stream stream = kiln::Stream::adopt(queue());
  EXPECT_EQ(stream.native_handle(), queue());

  auto* const memory = static_cast<int*>(clSVMAlloc(own(), CL_MEM_READ_WRITE, sizeof(int), 0));
  int value = 20;
  EXPECT_EQ(clEnqueueSVMMemcpy(queue(), CL_FALSE, memory, &value, sizeof value, 0, nullptr, nullptr),
            CL_SUCCESS);
  const kiln::Event start(stream);
  kiln::function(opencl("kernel void k(global int* p) { *p += 22; }"),
                 "k")(kiln::threads(1).on(stream), kiln::Array<int>::adopt(memory, 1));
  EXPECT_GT(kiln::Event(stream).milliseconds_since(start), 0);
  EXPECT_EQ(clEnqueueSVMMemcpy(queue(), CL_TRUE, &value, memory, sizeof value, 0, nullptr, nullptr),
            CL_SUCCESS);
  EXPECT_EQ(value, 42);
  clSVMFree(own(), memory);
}

TEST_F(Opencl, IsChosenByPlatformAndNeverByDefault) {
  const kiln::Device first = kiln::Device::current();
  const std::string platform = cl::Platform::getDefault().getInfo<CL_PLATFORM_NAME>();
  EXPECT_EQ(context.find("opencl " + platform), first);
  EXPECT_THAT(context.devices(), Not(testing::Contains(first)));
  EXPECT_THAT(output_of({tool("kiln"), "devices", "--opencl"}), ContainsRegex("opencl:0 +spirv"));
}

} // namespace
} // namespace test

// What CUDA source is refused, and how a large one is compiled.
#include "support/environment.hpp"
#include "support/images.hpp"
#include "support/matchers.hpp"
#include "support/process.hpp"

#include <kiln/kiln.hpp>

#include <thread>

namespace test {
namespace {

kiln::Source cuda(const std::string& text) {
  return kiln::Source::text(text, {.dialect = kiln::Dialect::cuda});
}

TEST(Modules, SayWhatIsNotCovered) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"__global__ void k(cudaTextureObject_t t, float* p) { *p = tex2D<float>(t, 1.f, 2.f); }",
       "textures and surfaces are not supported (tex2D)"},
      {R"(__global__ void k(float* p) { asm("sin.approx.f32 %0, %0;" : "+f"(*p)); })", "inline PTX"},
      {R"(__global__ void k(long* p) { asm volatile("mov.u64 %0, %%clock64;" : "=l"(*p)); })", "inline PTX"},
      {"__global__ void child() {}\n__global__ void k() { child<<<1, 1>>>(); }",
       "a launch in source is not supported"},
      {"__global__ void k(float* p) { *p = __fadd_rz(*p, 1); }", "rounded only to the nearest"},
      {"#include <cooperative_groups.h>\n__global__ void k() { cooperative_groups::this_grid().sync(); }",
       "over the whole grid"},
      {"#include <mma.h>\nusing namespace nvcuda;\n__global__ void k() { wmma::fragment<int> f; }",
       "mma.h, asynchronous copies"},
      {"#include <cuda/barrier>\n__global__ void k(cuda::barrier<0>* b) {}", "most of libcu++"},
      {"template <class T> __global__ void k(T*) {}", "give a template its arguments"},
      {"__device__ int f(); __device__ int v = f(); __global__ void k(int* p) { *p = v; }",
       "is initialised at run time"}};
  for (const auto& [text, message] : cases)
    EXPECT_THAT(MESSAGE_OF(kiln::CompileError, kiln::function(cuda(text), "k")), HasSubstr(message)) << text;
  EXPECT_THAT(MESSAGE_OF(kiln::CompileError, kiln::Source::text("", {.flags = {"-rdc=true"}})),
              HasSubstr("unknown build option '-rdc=true'"));
  EXPECT_THAT(MESSAGE_OF(kiln::CompileError, kiln::Source::text("", {.flags = {"-I"}})),
              HasSubstr("'-I' needs a value"));
  EXPECT_THAT(MESSAGE_OF(kiln::CompileError, kiln::Source::text("void k() {}").kernels()),
              HasSubstr("in C++ any function can be one"));
}

TEST(Modules, StaticsOfOneNameAreApart) {
  const TemporaryDirectory directory;
  const kiln::Array<int> out(2);
  kiln::function(
      kiln::Source::file(directory.write(
          "K.CU",
          "__global__ void k(int* p) { { static int n; p[0] = ++n; } { static int n; p[1] = n += 5; } }")),
      "k")(kiln::grid(1, 1), out);
  EXPECT_THAT(out.to_vector(), ElementsAre(1, 5));
}

TEST(Modules, ClassesAndSharedVariablesOfOneNameAreApart) {
  const std::string text = R"(__global__ void k(int* p) {
    { struct S { __device__ int f() { return 1; } }; __shared__ int s; s = S().f(); p[2] = long(&s); p[0] = s; }
    { struct S { __device__ int f() { return 2; } }; __shared__ int s; s = S().f(); p[2] -= long(&s); p[1] = s; }
  })";
  // A large source is precompiled.
  for (const std::size_t padding : {0, 10000}) {
    const kiln::Array<int> out(3);
    kiln::function(cuda(text + std::string(padding, ' ')), "k")(kiln::grid(1, 1), out);
    EXPECT_THAT(out.to_vector(), ElementsAre(1, 2, Not(0)));
  }
}

TEST(Modules, OnlyWhatAKernelReachesIsRefused) {
  const kiln::Array<int> out(1);
  kiln::function(cuda(R"(__global__ void other(unsigned* p) { asm("mov.u32 %0, %%smid;" : "=r"(*p)); }
    __global__ void k(int* p) { asm volatile("" ::: "memory"); *p = 4; })"),
                 "k")(kiln::grid(1, 1), out);
  EXPECT_EQ(out.get(0), 4);
}

TEST(Modules, ALargeSourceIsParsedOnceAndFollowsItsHeaders) {
  const TemporaryDirectory directory;
  const Setting cache("KILN_CACHE_DIR", directory / "cache");
  // A worker of an earlier test's would have Kiln's header in memory.
  const kiln::Context context({});
  context.select(kiln::Device::current().id());
  std::string text = "#include \"early.h\"\n__device__ int sum;\n#include \"late.h\"\n";
  for (int number = 0; number < 500; ++number)
    text += "extern \"C\" __global__ void k" + std::to_string(number) +
            "(int* p) { sum += " + std::to_string(number) + "; *p = sum + EARLY + late(); }\n";
  directory.write("early.h", "#define EARLY 1000");
  directory.write("late.h", "__device__ int late() { return 10000; }");
  const kiln::Source source = kiln::Source::file(directory.write("many.cu", text));
  const kiln::Array<int> out(1);
  const auto result_of = [&](const char* name) {
    kiln::function(source, name)(kiln::grid(1, 1), out);
    return out.get(0);
  };
  EXPECT_THAT(source.kernels(), AllOf(testing::SizeIs(500), testing::Contains("k499")));
  EXPECT_EQ(result_of("k7"), 11007);
  const Setting log("KILN_LOG", "compile");
  testing::internal::CaptureStderr();
  EXPECT_EQ(result_of("k400"), 11407);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("after precompiled"));
  // For Kiln's header, its includes, and the rest.
  EXPECT_EQ(count_of("precompiled", output_of({tool("kiln"), "cache", "list"})), 3);
  directory.write("late.h", "__device__ int late() { return 20000; }");
  EXPECT_EQ(result_of("k1"), 21408);
  directory.write("early.h", "#define EARLY 2000");
  EXPECT_EQ(result_of("k0"), 22408);
  EXPECT_THAT(MESSAGE_OF(kiln::CompileError, result_of("k500")), HasSubstr("undeclared identifier 'k500'"));
}

TEST(Modules, TheKernelsThatFollowAreCompiledAheadAndNeverGoStale) {
  if (std::thread::hardware_concurrency() < 2)
    GTEST_SKIP() << "needs a second core";
  const TemporaryDirectory directory;
  directory.write("value.h", "#define VALUE 100");
  const std::string file = directory.write("five.cu", R"(#include "value.h"
    __global__ void a(int* p) { *p = VALUE + 1; }
    __global__ void b(int* p) { *p = VALUE + 2; }
    __global__ void c(int* p) { *p = VALUE + 3; }
    __global__ void bad(int* p) { asm("exit;"); }
    __global__ void d(int* p) { *p = VALUE + 4; })");
  const Setting cache("KILN_CACHE_DIR", directory / "cache");
  const kiln::Source source = kiln::Source::file(file);
  const kiln::Array<int> out(1);
  const auto result_of = [&](const char* name) {
    kiln::function(source, name)(kiln::grid(1, 1), out);
    kiln::wait_for_variants();
    return out.get(0);
  };
  const std::size_t compiles = kiln::Device::current().compile_count();
  EXPECT_EQ(result_of("a"), 101);
  EXPECT_EQ(count_of("c()", output_of({tool("kiln"), "cache", "list"})), 0);
  EXPECT_EQ(result_of("b"), 102);
  EXPECT_EQ(count_of("c()", output_of({tool("kiln"), "cache", "list"})), 1);
  EXPECT_EQ(kiln::Device::current().compile_count(), compiles + 2);
  EXPECT_EQ(result_of("c"), 103);
  EXPECT_EQ(kiln::Device::current().compile_count(), compiles + 3);
  EXPECT_THAT(MESSAGE_OF(kiln::CompileError, result_of("bad")), HasSubstr("inline PTX"));
  kiln::wait_for_variants();
  directory.write("value.h", "#define VALUE 200");
  EXPECT_EQ(result_of("d"), 204);
}

TEST(Modules, TheToolCompilesEveryKernelOfAFile) {
  const TemporaryDirectory directory;
  const std::string file = directory.write(
      "two.cu", "__global__ void a(int* p) { *p = N; }\n__global__ void b(int* p) { *p += 2; }");
  EXPECT_EQ(output_of({tool("kiln"), "inspect",
                       directory.write("plain.hip",
                                       "__global__ void a() {}\nvoid f() {}\n__global__ void b() {}")}),
            "a\nb\n");
  output_of({tool("kiln"), "compile", file, "-DN=40", "--target", "gfx90a", "--target",
             kiln::Device::current().target(), "-o", directory / "two.kiln"});
  kiln::load_bundle(directory / "two.kiln");
  const Setting off("KILN_COMPILER", "off");
  const kiln::Array<int> out(1);
  for (const char* name : {"a", "b"})
    kiln::function(kiln::Source::file(file, {.flags = {"-DN=40"}}), name)(kiln::grid(1, 1), out);
  EXPECT_EQ(out.get(0), 42);
}

TEST(Modules, AKernelThatOnlyComputesItsGlobalIdNeedsNoBlocks) {
  const kiln::Array<int> out(3);
  kiln::function(cuda("__global__ void k(int* p) { p[blockIdx.x * blockDim.x + threadIdx.x] = 1; }"),
                 "k")(kiln::threads(2), out);
  EXPECT_THAT(out.to_vector(), ElementsAre(1, 1, 0));
}

} // namespace
} // namespace test

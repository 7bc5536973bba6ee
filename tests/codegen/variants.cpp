// What facts do to the code for GPUs.
#include "support/environment.hpp"
#include "support/images.hpp"
#include "support/matchers.hpp"
#include "support/process.hpp"
#include "support/random_kernel.hpp"

#include <job/worker_pool.hpp>

namespace test {
namespace {

kiln::Image compile(const kiln::Job& job) {
  static kiln::WorkerPool workers(1);
  return workers.compile({.job = job, .cache = {}}, tool("kiln"));
}

/// For a large launch, whose integers are all `integer` and whose Spans are aligned and apart.
kiln::Job variant_job(const std::string& code, const std::vector<std::string>& types, const char* target,
                      std::uint64_t integer = 3) {
  constexpr std::uint32_t threads = 1 << 20;
  kiln::Job job{.kernel = kiln::SourceKernel{.source = kiln::SourceText::from_text(code, {}),
                                             .name = "kernel",
                                             .types = types},
                .target = kiln::Target::parse(target),
                .options = {}};
  kiln::LaunchFacts launch{.threads = {threads, 1, 1}, .block = {256, 1, 1}, .has_threads_to_spare = true};
  std::vector<kiln::KnownBits> values;
  for (const kiln::Field& field : compile(job).info.arguments.fields)
    if (field.type.value.kind == kiln::Kind::span) {
      launch.separate.push_back(field.offset);
      values.push_back({.offset = field.offset, .size = 8, .mask = 15, .bits = 0});
      values.push_back({.offset = field.offset + 8,
                        .size = 8,
                        .mask = kiln::KnownBits::whole(8),
                        .bits = 16ULL * threads});
    } else if (field.type.value.kind == kiln::Kind::signed_integer) {
      values.push_back({.offset = field.offset,
                        .size = 4,
                        .mask = kiln::KnownBits::whole(4),
                        .bits = field.offset == 0 ? integer : 3});
    }
  job.facts = {.values = values, .launch = launch};
  return job;
}

kiln::Image variant_of(const std::string& body, const char* target = "sm_90") {
  kiln::Job job = variant_job("void kernel(int n, kiln::Span<const float> x, kiln::Span<float> y) { const "
                              "auto i = kiln::global_id(); " +
                                  body + " }",
                              {"int", "kiln::Span<const float>", "kiln::Span<float>"}, target);
  job.output = kiln::Output::assembly;
  return compile(job);
}

TEST(Variants, NeighbouringThreadsShareWideAccessesWithNoCheckLeft) {
  const std::string body = "for (int k = 0; k < n; ++k) y[i] += x[i + k];";
  const kiln::Image image = variant_of(body);
  EXPECT_EQ(image.info.ids_per_thread, 4);
  EXPECT_THAT(image.code,
              AllOf(HasSubstr("ld.global.nc.v4"), HasSubstr("st.global.v4"), Not(HasSubstr("atom."))));
  EXPECT_THAT(variant_of("y[i] += n * x[i];", "gfx90a").code,
              AllOf(HasSubstr("global_store_dwordx4"), Not(HasSubstr("cmpswap"))));
}

TEST(Variants, PointersSideBySideAreStillTraced) {
  kiln::Job job =
      variant_job("void kernel(const float* x, float* y) { y[kiln::global_id()] = x[kiln::global_id()]; }",
                  {"const float*", "float*"}, "sm_90");
  for (const kiln::Parameter& pointer : compile(job).info.arguments.parameters) {
    if (job.facts.launch)
      job.facts.launch->separate.push_back(pointer.offset);
    job.facts.values.push_back({.offset = pointer.offset, .size = 8, .mask = 15, .bits = 0});
  }
  EXPECT_EQ(compile(job).info.ids_per_thread, 4);
}

TEST(Variants, AKernelThatMayCommunicateKeepsItsLoadsAndItsThreads) {
  for (const std::string extra :
       {"kiln::fence();", "*(volatile float*)&y[0] = 1;", "**(float**)&y[2] = 1;",
        "kiln::atomic_add(&y[0], 1.f, kiln::Scope::device, kiln::Order::release);"}) {
    const kiln::Image image = variant_of("y[i] = x[i]; " + extra);
    EXPECT_EQ(image.info.ids_per_thread, 1) << extra;
    EXPECT_THAT(image.code, Not(HasSubstr(".nc"))) << extra;
  }
}

TEST(Variants, AnAccessDoesNotCrossABarrier) {
  const std::string code = variant_of("y[i] = x[i]; kiln::barrier(); y[i + 256] = y[i];").code;
  EXPECT_THAT(code.substr(code.find("barrier.sync")), HasSubstr("ld.global.b32"));
}

TEST(Variants, TheAssemblerIsShownNoConstantInAnApproximateInstruction) {
  if (!has_cuda_toolkit())
    GTEST_SKIP() << "libdevice comes with the CUDA toolkit, which is not installed";
  EXPECT_THAT(variant_of("y[i] = __builtin_expf(n);").code,
              AllOf(HasSubstr("ex2.approx"), HasSubstr("%dynamic_smem_size")));
}

TEST(Variants, ALoopOverTheGridHasSeveralLoadsInFlight) {
  const std::string code = variant_of("kiln::barrier(); float sum = 0;"
                                      "for (int k = i; k < 1000000; k += 135168) sum += x.data()[k];"
                                      "y[i] = sum;")
                               .code;
  EXPECT_GE(count_of("ld.global.nc.b32", code), 4);
}

TEST(Variants, AnInfinityIsLeftForTheDeviceToConvert) {
  EXPECT_THAT(variant_of("y[i] = int(x[i] / (n - 3));").code, HasSubstr("cvt.rzi.s32.f32"));
  EXPECT_THAT(
      variant_of("using Floats [[gnu::vector_size(8)]] = float; using Ints [[gnu::vector_size(8)]] = int;"
                 "const Ints whole = __builtin_convertvector(Floats{x[i], 1} / float(n - 3), Ints);"
                 "y[i] = whole[0] + whole[1];")
          .code,
      HasSubstr("cvt.rzi.s32.f32"));
}

TEST(Variants, AParameterThatIsCopiedToTheStackIsStillRead) {
  const std::string code =
      variant_of("y[i] = [](int k) __attribute__((noinline)) { return k + kiln::global_id(); }(n);").code;
  EXPECT_THAT(code, AllOf(HasSubstr("call.uni"), Not(HasSubstr("implicit-def"))));
}

TEST(Variants, ThoseOfRandomKernelsCompileForGpus) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    const char* target = seed % 2 == 0 && has_cuda_toolkit() ? "sm_90" : amd_chips[seed % amd_chips.size()];
    const kiln::Image image =
        compile(variant_job(random_kernel(seed), random_kernel_types(), target, 1000003));
    EXPECT_THAT(image.code,
                AllOf(HasSubstr("kiln_kernel"), Not(HasSubstr(".extern")), Not(HasSubstr("kiln.position"))))
        << seed;
  }
}

} // namespace
} // namespace test

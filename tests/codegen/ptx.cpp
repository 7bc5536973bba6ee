#include "support/images.hpp"
#include "support/matchers.hpp"
#include "support/process.hpp"

#include <elf.h>

namespace test {
namespace {

constexpr const char* twice = "void k(kiln::Span<float> x) { x[kiln::global_id()] *= 2; }";

TEST(Ptx, APlainKernelUsesGlobalAccessesAndNoLocalMemory) {
  EXPECT_THAT(compile(twice, "kiln::Span<float>", "sm_90"),
              AllOf(HasSubstr(".version 7.8"), HasSubstr("ld.global.b32"), HasSubstr("st.global.b32"),
                    Not(HasSubstr(".local"))));
}

TEST(Ptx, TheTestOfTheStreamWaitsForNoLoad) {
  // Without the store to the stream's state, the assembler would load the element after the test.
  EXPECT_THAT(compile("void k(float* x) { x[0] *= 3; }", "float*", "sm_90"),
              ContainsRegex("ld.global.*ld.global.*st.global.b32[^\n]*\\+4]"));
  EXPECT_THAT(
      compile("void k(int* x) { const auto s = kiln::shared<int, 64>(); s.data()[kiln::thread_id()] = 1; "
              "kiln::barrier(); x[0] = s[7]; }",
              "int*", "sm_90"),
      AllOf(HasSubstr("barrier.sync"), Not(ContainsRegex("bra.*barrier.sync"))));
}

TEST(Ptx, AtomicsKeepTheirOrderAndScope) {
  const auto code = [](const std::string& call) {
    return compile("#include <atomic>\nvoid k(int* p) { p[1] = " + call + "; }", "int*", "sm_90");
  };
  EXPECT_THAT(code("kiln::atomic_add(p, 1)"), AllOf(HasSubstr("atom.global.add"), Not(HasSubstr("fence"))));
  EXPECT_THAT(code("kiln::atomic_add(p, 1, kiln::Scope::system)"),
              AllOf(HasSubstr("atom.relaxed.sys.add"), Not(HasSubstr("fence"))));
  EXPECT_THAT(code("kiln::atomic_add(p, 1, kiln::Scope::device, kiln::Order::release)"),
              AllOf(ContainsRegex("fence.*\\.gpu;.*atom"), Not(ContainsRegex("atom.*fence"))));
  EXPECT_THAT(code("kiln::atomic_add(p, 1, kiln::Scope::block, kiln::Order::acquire)"),
              AllOf(ContainsRegex("atom.*fence.*\\.cta;"), Not(ContainsRegex("fence.*atom"))));
  EXPECT_THAT(code("std::atomic_ref(*p).fetch_add(1)"),
              ContainsRegex("fence\\.sc\\.sys;.*atom\\.relaxed\\.sys\\.add.*fence\\.[a-z_]*\\.sys;"));
}

TEST(Ptx, FencesKeepTheirOrderAndScope) {
  const auto code = [](const std::string& arguments) {
    return compile("void k() { kiln::fence(" + arguments + "); }", "", "sm_90");
  };
  EXPECT_THAT(code(""), HasSubstr("fence.sc.gpu;"));
  EXPECT_THAT(code("kiln::Scope::block, kiln::Order::acq_rel"), HasSubstr("fence.acq_rel.cta;"));
  EXPECT_THAT(code("kiln::Scope::system, kiln::Order::release"),
              ContainsRegex("fence.(release|acq_rel).sys;"));
}

TEST(Ptx, WaysToFailCostNoLocalMemory) {
  EXPECT_THAT(compile(failing_kernel, "kiln::Span<int>", "sm_90"),
              AllOf(Not(HasSubstr(".local")), Not(HasSubstr("call"))));
}

TEST(Ptx, DivisionAndSquareRootAreExactUnlessFastMath) {
  const std::string text = "void k(float* x) { x[0] = __builtin_sqrtf(x[1]); x[2] = x[3] / x[4]; }";
  EXPECT_THAT(compile(text, "float*", "sm_90"), AllOf(HasSubstr("sqrt.rn.f32"), HasSubstr("div.rn.f32")));
  EXPECT_THAT(compile(text, "float*", "sm_90", {"--emit", "asm", "--fast-math"}),
              AllOf(HasSubstr("sqrt.approx"), Not(HasSubstr("div.rn"))));
}

TEST(Ptx, FusesAcrossStatements) {
  EXPECT_THAT(
      compile("void k(float* x) { const float t = x[0] * x[1]; x[3] = t + x[2]; }", "float*", "sm_90"),
      HasSubstr("fma.rn.f32"));
}

TEST(Ptx, LimitsReachTheKernel) {
  EXPECT_THAT(
      compile("void k() {}", "", "sm_90", {"--emit", "asm", "--max-threads", "128", "--max-registers", "40"}),
      AllOf(HasSubstr(".maxntid 128"), HasSubstr(".maxnreg 40")));
}

TEST(Ptx, AnObjectIsACubin) {
  SKIP_WITHOUT_CUDA_TOOLKIT();
  EXPECT_EQ(read_elf(compile(twice, "kiln::Span<float>", "sm_90", {"--emit", "obj"})).machine, EM_CUDA);
}

TEST(Ptx, TheToolkitIsReadOnlyWhenAKernelNeedsIt) {
  const TemporaryDirectory toolkit;
  const std::string libdevice = toolkit.write("nvvm/libdevice/libdevice.10.bc", "not bitcode");
  const std::string source = toolkit.write(
      "k.hpp", "void plain(float* x) { *x = 1; } void sine(float* x) { *x = __builtin_sinf(*x); }");
  for (const std::string variable : {"CUDA_HOME=", "CUDA_PATH="}) {
    const auto compile_kernel = [&](const char* name) {
      return run({"env", "-u", "CUDA_HOME", variable + toolkit / "", tool("kiln"), "compile", source,
                  "--kernel", name, "--types", "float*", "--target", "sm_90", "--emit", "asm"});
    };
    EXPECT_EQ(compile_kernel("plain").status, 0);
    EXPECT_THAT(compile_kernel("sine").err, HasSubstr("cannot read '" + libdevice + "'"));
  }
}

TEST(Ptx, AnArrayAmongTheArgumentsIsReadInPlace) {
  EXPECT_THAT(
      compile(
          "struct T { float v[100]; }; void k(float* out, T table) { *out = table.v[kiln::global_id()]; }",
          "float*, T", "sm_90"),
      AllOf(HasSubstr("st.global"), Not(HasSubstr(".local"))));
}

} // namespace
} // namespace test

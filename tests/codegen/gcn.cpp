#include "support/images.hpp"
#include "support/matchers.hpp"
#include "support/process.hpp"

#include <elf.h>

namespace test {
namespace {

TEST(Gcn, TheExamplesAreCodeObjectsWithNoUndefinedSymbol) {
  const std::string spans = "kiln::Span<const float>, kiln::Span<float>";
  const std::vector<std::array<std::string, 3>> examples{
      {"axpy.hpp", "Axpy", "float, " + spans},
      {"matmul.hpp", "TiledProduct<16>",
       "kiln::Span<const float>, " + spans + ", unsigned long, unsigned long, unsigned long"},
      {"reduce.hpp", "BlockSum", spans}};
  for (const auto& [chip, machine_flag] : {std::pair("gfx90a", 0x3F), {"gfx1100", 0x41}})
    for (const auto& [file, kernel, types] : examples) {
      const Elf elf = read_elf(output_of({tool("kiln"), "compile", example(file), "--kernel", kernel,
                                          "--types", types, "--target", chip, "--name", "main_job"}));
      EXPECT_EQ(elf.type, ET_DYN);
      EXPECT_EQ(elf.machine, EM_AMDGPU);
      EXPECT_EQ(elf.flags & 0xFFU, machine_flag);
      EXPECT_EQ(elf.abi_version, 3) << "code object version 5";
      EXPECT_THAT(elf.defined, testing::UnorderedElementsAre("main_job", "main_job.kd"));
      EXPECT_THAT(elf.undefined, testing::IsEmpty());
    }
}

TEST(Gcn, TargetFeaturesReachTheElfFlags) {
  const auto features = [](const char* target) {
    return read_elf(compile("void k() {}", "", target, {})).flags >> 8U;
  };
  EXPECT_EQ(features("gfx90a"), 0b0101);
  EXPECT_EQ(features("gfx90a:sramecc+:xnack-"), 0b1110);
  EXPECT_EQ(features("gfx90a:xnack+:sramecc-"), 0b1011);
}

TEST(Gcn, FencesKeepTheirScope) {
  const auto code = [](const std::string& scope) {
    return compile("void k(int* p) { p[0] = 1; kiln::fence(kiln::Scope::" + scope + "); p[1] = p[2]; }",
                   "int*", "gfx90a");
  };
  EXPECT_THAT(code("block"), Not(HasSubstr("buffer_")));
  EXPECT_THAT(code("device"), AllOf(HasSubstr("buffer_wbinvl1_vol"), Not(HasSubstr("buffer_wbl2"))));
  EXPECT_THAT(code("system"), HasSubstr("buffer_wbl2"));
}

TEST(Gcn, FieldsStayWhereTheHostHasThem) {
  const std::string wide = "struct W { float a; __int128 b; float c; };";
  // The host has c at 32 in 48 bytes, and AMD's own layout would have it at 24 in 32.
  const std::string indexed =
      compile(wide + "void k(W* w, long i) { w[i].c = 1; }", "W*, long", "gfx90a", {"--emit", "llvm"});
  EXPECT_THAT(indexed,
              AllOf(ContainsRegex("mul [a-z ]*i64 %[^,]*, 48"),
                    ContainsRegex("getelementptr [a-z ]*i8, ptr [^,]*, i64 32"), Not(HasSubstr("i128"))));
  const std::string table =
      compile(wide + "constexpr W table[] = {{1, 2, 3}, {4, 5, 6}}; void k(W* w, long i) { *w = table[i]; }",
              "W*, long", "gfx90a");
  EXPECT_THAT(table, ContainsRegex("0x3f800000[^\n]*\n\t.zero\t12\n\t.quad\t2"));
  EXPECT_THAT(table, ContainsRegex("\\.size\t[^\n]*table, 96"));
}

TEST(Gcn, AStructPassedByValueIsCopiedByTheCallee) {
  const std::string code =
      compile("struct Big { int v[20]; };\n"
              "[[gnu::noinline]] int pick(Big b, int i) { b.v[i / 2] = 0; return b.v[i]; }\n"
              "void k(Big* p, int i) { p->v[0] = pick(*p, i); }",
              "Big*, int", "gfx90a", {"--emit", "llvm"});
  EXPECT_THAT(code, AllOf(Not(HasSubstr("byval")),
                          ContainsRegex("define internal [^\n]*pick[^}]*alloca \\[80 x i8\\], align [0-9]+, "
                                        "addrspace\\(5\\)[^}]*llvm.memcpy")));
}

TEST(Gcn, MathComesFromTheLibraryAndNotFromHardwareApproximations) {
  for (const char* chip : {"gfx90a", "gfx1100"}) {
    EXPECT_THAT(compile("void k(float* x) { *x = __builtin_sinf(*x); }", "float*", chip),
                AllOf(Not(HasSubstr("v_sin_f32")), HasSubstr("v_fma")));
    EXPECT_THAT(compile("void k(float* x) { *x = __builtin_powf(x[0], x[1]); }", "float*", chip),
                AllOf(Not(HasSubstr("v_log_f32")), HasSubstr("v_frexp_mant_f32")));
  }
}

TEST(Gcn, TheCodeObjectVersionIsFiveUnlessSixIsAskedForOrNeeded) {
  const auto version = [](const char* chip, const char* asked) {
    return read_elf(compile("void k() {}", "", chip, {"--code-object-version", asked})).abi_version + 2;
  };
  EXPECT_EQ(version("gfx942", "0"), 5);
  EXPECT_EQ(version("gfx942", "6"), 6);
  EXPECT_EQ(version("gfx11-generic", "0"), 6);
  EXPECT_THAT(MESSAGE_OF(std::runtime_error, version("gfx11-generic", "5")),
              HasSubstr("needs code object version 6"));
  EXPECT_THAT(MESSAGE_OF(std::runtime_error, version("gfx942", "4")), HasSubstr("must be 5 or 6"));
}

TEST(Gcn, OtherChipsThatLlvmKnowsAreAccepted) {
  for (const char* chip :
       {"gfx700", "gfx803", "gfx900", "gfx90c", "gfx1010", "gfx1151", "gfx1200", "gfx1250", "gfx9-4-generic"})
    EXPECT_THAT(read_elf(compile("void k(kiln::Span<float> x) { x[kiln::thread_id()] = "
                                 "kiln::block_reduce(__builtin_sinf(x[0])); }",
                                 "kiln::Span<float>", chip, {}))
                    .undefined,
                testing::IsEmpty())
        << chip;
}

TEST(Gcn, TheStackIsFixedAndHoldsWhatACalleeSpills) {
  const std::string code_object = compile(R"(
    long heavy(volatile long* p) { long v[400], sum = 0;
      _Pragma("unroll") for (int i = 0; i < 400; ++i) v[i] = p[i];
      _Pragma("unroll") for (int i = 0; i < 400; ++i) sum += v[i] * p[i];
      return sum; }
    long light(volatile long* p) { return *p; }
    constexpr decltype(&light) table[] = {heavy, light};
    void k(long* p, int i) { *p = table[i](p); })",
                                          "long*, int", "gfx1100", {});
  const std::string report =
      output_of({tool("kiln"), "inspect", TemporaryDirectory().write("k.hsaco", code_object)});
  EXPECT_THAT(report, ContainsRegex(" [4-9][0-9]{3} bytes scratch"));
  EXPECT_THAT(code_object, HasSubstr(".uses_dynamic_stack\xC2"));
}

TEST(Gcn, ADeviceFunctionHasACSignatureAndNoKernel) {
  const auto code = [](const char* source, const char* types) {
    return compile(source, types, "gfx90a", {"--device-function", "--name", "f", "--emit", "llvm"});
  };
  EXPECT_THAT(code("float k(float x, int* p) { return x * p[kiln::global_id()]; }", "float, int*"),
              AllOf(ContainsRegex("define [a-z ]*float @f\\(float [^,]*, ptr"),
                    Not(HasSubstr("amdgpu_kernel")), Not(HasSubstr("alloca"))));
  EXPECT_THAT(code("kiln::Span<int> k(kiln::Span<int> s) { return s.subspan(1, 1); }", "kiln::Span<int>"),
              AllOf(ContainsRegex("define void @f\\(ptr [^,]*, ptr"), HasSubstr("llvm.trap")));
  EXPECT_THAT(MESSAGE_OF(std::runtime_error, code("int* k() { return new int; }", "")),
              HasSubstr("a device function cannot use"));
  EXPECT_EQ(read_elf(compile("void k() {}", "", "gfx90a", {"--device-function"})).type, ET_REL);
}

} // namespace
} // namespace test

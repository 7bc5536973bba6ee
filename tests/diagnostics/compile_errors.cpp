#include "support/matchers.hpp"

#include <kiln/kiln.hpp>

#include <algorithm>

namespace test {
namespace {

std::string error_in(const std::string& text, const kiln::TypeNames& types = {},
                     const std::string& name = "k", const kiln::Options& options = {}) {
  return MESSAGE_OF(kiln::CompileError, kiln::function(kiln::Source::text(text), name, types, options));
}

TEST(CompileErrors, ASyntaxErrorHasItsLine) {
  EXPECT_THAT(error_in("void k() {\n  int x = ;\n}"),
              testing::StartsWith("cannot compile k():\n<source>:2:11: error: expected expression\n"));
  EXPECT_NO_THROW(kiln::function(kiln::Source::text("void k() {}"), "k"));
}

TEST(CompileErrors, AnUnknownFunctorOrType) {
  EXPECT_THAT(error_in("struct Axpy {};", {"int"}, "Axpi"), AllOf(HasSubstr("undeclared identifier 'Axpi'")));
  EXPECT_THAT(error_in("void k(int) {}", {"itn"}), HasSubstr("<type 1>:1:"));
  EXPECT_THAT(error_in("void k(int) {}", {"itn"}), HasSubstr("unknown type name 'itn'"));
}

TEST(CompileErrors, TypesThatTheFunctorDoesNotAccept) {
  EXPECT_THAT(error_in("struct k { void operator()(kiln::Span<float>) const {} };", {"kiln::Span<int>"}),
              AllOf(HasSubstr("no matching function for call to object of type 'k'"),
                    HasSubstr("no known conversion from 'const Span<int>' to 'Span<float>'"),
                    Not(HasSubstr("in instantiation"))));
  EXPECT_THAT(error_in("int k() { return 1; }"), HasSubstr("a kernel must return void"));
  EXPECT_THAT(error_in("struct k { k(int) {} void operator()(int) const {} };", {"int"}),
              HasSubstr("a kernel must return void"));
  EXPECT_THAT(error_in("#include <vector>\nvoid k(std::vector<int>) {}", {"std::vector<int>"}),
              HasSubstr("argument 1 cannot be copied as bytes"));
}

TEST(CompileErrors, NamesAndTypesStayText) {
  EXPECT_EQ(error_in("void k() {}", {}, "k; int x"), "'k; int x' is not a kernel name: it contains ';'");
  EXPECT_EQ(error_in("void k() {}", {}, "k), k("),
            "'k), k(' is not a kernel name: its brackets do not match");
  EXPECT_EQ(error_in("void k() {}", {}, " "), "' ' is not a kernel name: it is empty");
  EXPECT_THAT(error_in("void k(int) {}", {"int\n#include </etc/passwd>"}),
              HasSubstr("is not a type: it contains '#'"));
  EXPECT_THAT(error_in("void k() {}", {}, "k", {.name = "a b"}),
              HasSubstr("the name 'a b' is not an identifier"));
  EXPECT_THAT(MESSAGE_OF(kiln::CompileError,
                         kiln::function(kiln::Source::text("", {.defines = {"A\nvoid k() {}"}}), "k")),
              HasSubstr("more than one line"));
}

TEST(CompileErrors, BadTargetsAndOptions) {
  const auto error_with = [](const kiln::Options& options) {
    return error_in("void k() {}", {}, "k", options);
  };
  EXPECT_THAT(error_with({.target = "voodoo2"}), HasSubstr("unknown target 'voodoo2'"));
  EXPECT_THAT(error_with({.target = "gfx9999"}), HasSubstr("unknown target 'gfx9999'"));
  EXPECT_THAT(error_with({.target = "sm_999"}), HasSubstr("unknown target 'sm_999'"));
  EXPECT_THAT(error_with({.target = "sm_52"}), HasSubstr("Kiln needs sm_70 or later"));
  EXPECT_THAT(error_with({.target = "gfx90a:xnack"}), HasSubstr("bad feature 'xnack'"));
  EXPECT_THAT(error_with({.target = "gfx1100:xnack+"}), HasSubstr("gfx1100 has no xnack setting"));
  EXPECT_THAT(error_with({.wavefront_size = 48}), HasSubstr("must be 32 or 64, not 48"));
  EXPECT_THAT(error_with({.max_threads = 2048}), HasSubstr("the limit is 1024"));
  EXPECT_THAT(
      MESSAGE_OF(kiln::CompileError, kiln::function(kiln::Source::text("", {.standard = "c++11"}), "k")),
      HasSubstr("C++20 or later"));
}

TEST(CompileErrors, SourceThatCannotBeRead) {
  EXPECT_EQ(MESSAGE_OF(kiln::CompileError, kiln::Source::file("/no/such.hpp")),
            "cannot read '/no/such.hpp': No such file or directory");
  EXPECT_THAT(MESSAGE_OF(kiln::CompileError, kiln::Source::file("/")), HasSubstr("Is a directory"));
  EXPECT_THAT(MESSAGE_OF(kiln::CompileError, kiln::Source::file("/dev/zero")),
              HasSubstr("larger than the limit of 64 MiB"));
}

TEST(Validation, ReportsEveryProblemWithItsCallChain) {
  EXPECT_EQ(error_in(R"(int host_only(int);
int counter = 3;
int helper(int x) { return host_only(x); }
struct k {
  void operator()(int* out) const {
    out[0] = helper(out[1]);
    out[2] = counter;
  }
};)",
                     {"int*"}),
            R"(cannot compile k:
error: the host variable 'counter' is mutable, or is initialised at run time; make it constexpr or a kiln::Global with a constant initial value, or pass it as an argument
  in k::operator()(int*) const at <source>:7
error: 'host_only(int)' has no definition that a kernel can use
  in helper(int) at <source>:3
  in k::operator()(int*) const at <source>:6)");
}

TEST(Validation, NamesWhatADeviceCannotRun) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"int f(); const int late = f(); void k(int* p) { *p = late; }",
       "'late' is mutable, or is initialised at run time"},
      {"extern const int other; void k(int* p) { *p = other; }", "'other' is defined in another file"},
      {"thread_local int mine; void k(int* p) { *p = mine; }", "'mine' is thread_local"},
      {"void k(int* p) { static int calls; *p = ++calls; }", "'k(int*)::calls' is mutable"},
      {"int*& slot() { static int* last; return last; } void k(int* p) { *p = !slot(); }",
       "'slot()::last' is mutable"},
      {"void k(int* p) { *p = *p * 1.5L; }", "cannot compute with long double"},
      {"void k(int* p) { asm(\"cpuid\"); }", "cannot use the host's assembly"},
      {"void k(int* p) { *p = __builtin_ia32_rdtsc(); }",
       "'llvm.x86.rdtsc' is an instruction of one processor"},
      {"void f(int x) { if (x) throw 1; } void k(int* p) { try { f(*p); } catch (int) { *p = 0; } }",
       "may throw to a catch that carries on"},
      {"void k(int* p) { try { *p = kiln::Span<int>(p, 1)[*p]; } catch (...) { } }",
       "may throw to a catch that carries on"},
      {"int f(int); void k(int* p) { static const int first = *p; p[1] = first; }",
       "'k(int*)::first' is mutable, or is initialised at run time"},
      {"int f(); kiln::Global<int> late = f(); void k(int* p) { *p = *late; }",
       "'late' is mutable, or is initialised at run time"},
      {"extern kiln::Global<int> g; void k(int* p) { *p = *g; }", "'g' is defined in another file"},
      {"#include <cstdio>\nvoid k(int* p) { fprintf(stderr, \"%d\", *p); }", "'fprintf' has no definition"},
      {"int f(int); constexpr int (*table[])(int){f, nullptr}; void k(int* p) { *p = table[*p](1); }",
       "'f(int)' has no definition"},
      {"struct A { virtual ~A() {} }; struct B : A {}; void k(int* p) { *p = !dynamic_cast<B*>((A*)p); }",
       "cannot use dynamic_cast"},
      {"struct N { const N* next; int v; }; constexpr N n{&n, 1}; void k(int* p) { *(const N**)p = &n; }",
       "the constant 'n' points back to itself"},
      {"void k(int* p) { *p = kiln::target_is(\"nvidea\"); }", "and not 'nvidea'"},
      {"void k(int* p) { kiln::intrinsic(\"llvm.no.such\"); }", "has no intrinsic 'llvm.no.such'"},
      {"void k(int* p) { kiln::intrinsic(\"llvm.amdgcn.s.barrier\"); }", "put it under kiln::target_is"},
      {"void k(int* p) { kiln::intrinsic<int>(\"llvm.ctpop\", 1); }", "must end in 1 of its types"},
      {"void k(int* p) { kiln::intrinsic<int>(\"llvm.ctpop.i32\", 1L); }",
       "operand 1 of 'llvm.ctpop.i32' has 4 bytes, and not 8"},
      {"void k(int* p) { *p = kiln::intrinsic<int>(\"llvm.abs.i32\", *p, p[1] > 0); }",
       "operand 2 of 'llvm.abs.i32' must be a constant"},
      {R"(void k(int* p) { kiln::device_asm("", "r,r", 1); })", "the constraints 'r,r' do not fit"},
      {"void k(int* p) { kiln::device_asm((char*)p, \"\"); }", "must be constants"},
      {"void k(int* p) { volatile int a[*p]; a[0] = 1; }", "whose length is known only at run time"},
      {"void k(int* p) { if (*p) { k(p + 1); kiln::barrier(); k(p + 2); } }",
       "kiln::barrier cannot be in a function that is recursive"},
      {"void k(int* p) { *p = kiln::shared<int, 20000>()[*p]; }",
       "80000 bytes of static shared memory, and the limit is 49152"}};
  for (const auto& [text, message] : cases)
    EXPECT_THAT(error_in(text, {"int*"}), HasSubstr(message));
}

TEST(Validation, AcceptsAHandlerThatNothingThrowsTo) {
  EXPECT_NO_THROW(
      kiln::function(kiln::Source::text("int f(int x) { return x + kiln::global_id(); } void k(int* p) { try "
                                        "{ *p = f(*p); } catch (...) { *p = 0; } }"),
                     "k", {"int*"}));
}

TEST(Validation, TheStandardHeadersWorkInAnyOrder) {
  std::array<std::string, 4> headers{"cmath", "complex", "limits", "tuple"};
  for (std::size_t turn = 0; turn < headers.size(); ++turn) {
    std::ranges::rotate(headers, headers.begin() + 1);
    std::string text;
    for (const std::string& header : headers)
      text += "#include <" + header + ">\n";
    text += "void k(kiln::Span<double> x) { x[0] = std::get<0>(std::tuple(std::abs(std::complex(x[0], 4.)))) "
            "+ std::isinf(std::numeric_limits<float>::infinity()); }";
    const kiln::Array<double> x{3};
    kiln::function(kiln::Source::text(text), "k", {"kiln::Span<double>"})(kiln::threads(1), x);
    EXPECT_THAT(x.to_vector(), ElementsAre(6));
  }
}

TEST(Validation, IgnoresHostCodeThatTheKernelDoesNotReach) {
  EXPECT_NO_THROW(kiln::function(
      kiln::Source::text("#include <iostream>\nvoid log() { std::cout << 1; } void k() {}"), "k"));
}

} // namespace
} // namespace test

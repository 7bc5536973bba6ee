#include "support/matchers.hpp"
#include "support/process.hpp"

#include <kiln/kiln.hpp>

namespace test {
namespace {

int answer_of(const kiln::Source& source, const std::string& name = "k") {
  const kiln::Array<int> out(1);
  kiln::function(source, name, {"kiln::Span<int>"})(kiln::threads(1), out);
  return out.to_vector()[0];
}

constexpr const char* writes_value = "void k(kiln::Span<int> out) { out[0] = VALUE; }";

TEST(Source, TakesAnyKindOfCallable) {
  const auto source = kiln::Source::text(R"(
    struct Functor { int value = 1; void operator()(kiln::Span<int> out) const { out[0] = value; } };
    void function(kiln::Span<int> out) { out[0] = 2; }
    void function(float) {}
    template <class T> void deduced(kiln::Span<T> out) { out[0] = 3; }
    auto lambda = [](auto out) { out[0] = 4; };
    namespace outer { template <int N, int M> struct Sum { void operator()(auto out) { out[0] = N + M; } }; }
    namespace { template <int N> void given(kiln::Span<int> out) { out[0] = N; } }
  )");
  std::vector<int> answers;
  for (const char* name : {"Functor", "function", "deduced", "lambda", "outer::Sum<2, 3>", " ::given< 6 >\n"})
    answers.push_back(answer_of(source, name));
  EXPECT_THAT(answers, ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(Source, TakesTypesHoweverTheyAreSpelled) {
  const auto source =
      kiln::Source::text("using Real = float; void k(auto out, auto a, auto b) { out[0] = a + b; }");
  const kiln::Array<long> out(1);
  kiln::function(source, "k", {" kiln :: Span <\tlong long > ", "const Real&", "unsigned  char"})(
      kiln::threads(1), out, 2.F, std::uint8_t{3});
  EXPECT_THAT(out.to_vector(), ElementsAre(5));
  kiln::function(source, "k", {kiln::type_name<kiln::Span<long>>(), kiln::type_name<double>(), "int"})(
      kiln::threads(1), out, 4.0, 3);
  EXPECT_THAT(out.to_vector(), ElementsAre(7));
  kiln::function(source, "k", kiln::types<kiln::Array<long>, int, bool>)(kiln::threads(1), out, 8, true);
  EXPECT_THAT(out.to_vector(), ElementsAre(9));
}

TEST(Source, HasDefinesHeadersIncludePathsAndAStandard) {
  const TemporaryDirectory directory;
  directory.write("include/disk.hpp", "constexpr int from_disk = 20;");
  const std::string text =
      "#include <disk.hpp>\n#include \"sub/memory.hpp\"\n"
      "#define VALUE (FIRST + from_disk + from_memory + (__cplusplus > 202002L ? 4000 : 0))\n";
  EXPECT_EQ(answer_of(kiln::Source::text(
                text + writes_value,
                {.include_paths = {directory / "include"},
                 .defines = {"FIRST=1"},
                 .headers = {{.name = "sub/memory.hpp", .text = "constexpr int from_memory = 300;"}},
                 .standard = "c++23"})),
            4321);
}

TEST(Source, ReadsFilesAsPeopleSaveThem) {
  const TemporaryDirectory directory;
  directory.write("a \"b\" é/value.hpp",
                  "\xEF\xBB\xBF#pragma once\r\n#include \"k \xC3\xA9.hpp\"\r\n#define VALUE \\\r\n 7\r\n");
  const std::string text = std::string("\xEF\xBB\xBF#pragma once\r\n#include \"value.hpp\"\r\n") +
                           writes_value + " // no newline \\";
  EXPECT_EQ(answer_of(kiln::Source::file(directory.write("a \"b\" é/k é.hpp", text))), 7);
}

TEST(Source, LeadingIncludesAreReusedOnlyWhileTheyAreUnchanged) {
  const TemporaryDirectory directory;
  directory.write("late/value.hpp", "constexpr int value = 1;");
  const auto source =
      kiln::Source::text(R"(// Neither header has a guard.
    #include <value.hpp>
    #include <array>
    #include "memory.hpp" /* ends
      here */
    template <int N> void k(kiln::Span<int> out) { out[0] = std::array{value, N}[0] + STEP * N + __LINE__ * memory; })",
                         {.include_paths = {directory / "early", directory / "late"},
                          .defines = {"STEP=10"},
                          .headers = {{.name = "memory.hpp", .text = "constexpr int memory = 100;"}}});
  EXPECT_EQ(answer_of(source, "k<1>"), 611);
  EXPECT_EQ(answer_of(source, "k<2>"), 621);
  setenv("KILN_LOG", "compile", 1);
  testing::internal::CaptureStderr();
  EXPECT_EQ(answer_of(source, "k<3>"), 631);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("after precompiled includes"));
  unsetenv("KILN_LOG");
  directory.write("late/value.hpp", "constexpr int value = 2;");
  EXPECT_EQ(answer_of(source, "k<3>"), 632);
  directory.write("early/value.hpp", "constexpr int value = 3;");
  EXPECT_EQ(answer_of(source, "k<3>"), 633);
  directory.write("early/value.hpp", "constexpr int value = ;");
  EXPECT_THAT(MESSAGE_OF(kiln::CompileError, answer_of(source, "k<3>")),
              HasSubstr("In file included from <source>:2:"));
}

TEST(Source, MacrosDoNotReachTheGeneratedCode) {
  EXPECT_EQ(answer_of(kiln::Source::text(writes_value, {.defines = {"VALUE=1", "T=float", "N=64", "size=4",
                                                                    "Args=0", "value=2", "index=3"}})),
            1);
}

TEST(Source, MayBeAWholeHostProgram) {
  const kiln::Array<float> y{1};
  kiln::function(kiln::Source::file(example("axpy.cpp")), "Axpy",
                 kiln::types<float, kiln::Span<float>, kiln::Span<float>>)(kiln::threads(1), 2.F, y, y);
  EXPECT_THAT(y.to_vector(), ElementsAre(3));
}

TEST(Source, TheSameTextIsCompiledOnce) {
  const auto compile = [](const char* define) {
    return kiln::function(kiln::Source::text(writes_value, {.defines = {define}}), "k", {"kiln::Span<int>"})
        .cache_hit();
  };
  EXPECT_FALSE(compile("VALUE=100"));
  EXPECT_TRUE(compile("VALUE=100"));
  EXPECT_FALSE(compile("VALUE=101"));
}

TEST(Source, AnEditedOrShadowedHeaderIsNeverAStaleHit) {
  const TemporaryDirectory directory;
  const std::string header = directory.write("second/value.hpp", "#define VALUE 1");
  directory.write("first/unrelated", "");
  const auto source = kiln::Source::text(
      std::string("#include <value.hpp>\n") + writes_value,
      {.include_paths = {directory / "zeroth", directory / "first", directory / "second"}});
  EXPECT_EQ(answer_of(source), 1);
  EXPECT_TRUE(kiln::function(source, "k", {"kiln::Span<int>"}).cache_hit());

  const auto written = std::filesystem::last_write_time(header);
  std::filesystem::last_write_time(directory.write("second/value.hpp", "#define VALUE 2"), written);
  EXPECT_EQ(answer_of(source), 2);
  directory.write("first/value.hpp", "#define VALUE 3");
  EXPECT_EQ(answer_of(source), 3);
  directory.write("zeroth/value.hpp", "#define VALUE 4");
  EXPECT_EQ(answer_of(source), 4);
}

TEST(Source, LaunchArgumentsAreCheckedAgainstTheSignature) {
  const auto kernel =
      kiln::function(kiln::Source::text("struct P { int a, b; }; void k(float, kiln::Span<float>, P) {}"),
                     "k", {"float", "kiln::Span<float>", "P"});
  struct Pair {
    int first, second;
  };
  const kiln::Array<float> floats(1);
  const auto refusal = [&](const auto&... args) {
    return MESSAGE_OF(kiln::Error, kernel(kiln::threads(1), args...));
  };
  EXPECT_EQ(refusal(1.F),
            "cannot launch k: it takes 3 arguments (float, kiln::Span<float>, P), and was given 1");
  EXPECT_EQ(refusal(1.0, floats, Pair{}), "cannot launch k: argument 1 must be 'float', and is 'double'");
  EXPECT_THAT(refusal(1, floats, Pair{}), HasSubstr("argument 1 must be 'float', and is 'int'"));
  EXPECT_THAT(refusal(1.F, kiln::Array<int>(1), Pair{}),
              HasSubstr("argument 2 must be 'kiln::Span<float>', and is 'kiln::Array<int>'"));
  EXPECT_THAT(refusal(1.F, kiln::Span<const float>(floats), Pair{}),
              HasSubstr("and is 'kiln::Span<const float>'"));
  EXPECT_THAT(refusal(1.F, floats.data(), Pair{}), HasSubstr("and is 'float *'"));
  EXPECT_THAT(refusal(1.F, floats, std::array<int, 3>{}),
              HasSubstr("(size 8 and alignment 4 against 12 and 4)"));
  EXPECT_NO_THROW(kernel(kiln::threads(1), 1.F, floats, Pair{}));
}

} // namespace
} // namespace test

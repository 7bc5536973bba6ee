// Functions and globals from other files, and from run-time source.
#include "conformance/conformance.hpp"
#include "conformance/other_file.hpp"

namespace test {

int collatz_next(int n) { return n % 2 == 0 ? n / 2 : (3 * n) + 1; }

float user_function(float x); // NOLINT(misc-use-internal-linkage): run-time source defines it

namespace {

TEST_P(Conformance, AKernelCallsFunctionsOfAnotherFile) {
  expect_as_host([](int n) { return collatz_steps(n) + table_in_other_file[n % 3]; }, counting<int>(26));

  const kiln::Array<int> values{1, 2, 3};
  calls_in_other_file.set(10);
  const auto scale = [=](int index) {
    *calls_in_other_file += 100;
    values[0] = Ramp(4).at(values, index) + *calls_in_other_file;
  };
  launch(kiln::threads(1), scale, 2);
  EXPECT_EQ(values.to_vector()[0], 12 + 111);
  launch(kiln::threads(1), scale, 3);
  EXPECT_THAT(failure_at_next_wait().file, testing::EndsWith("other_file.cpp"));
}

TEST_P(Conformance, RunTimeSourceDefinesWhatACapturedKernelCalls) {
  const kiln::Array<float> column{1, 2, 3};
  const auto query = [=] { column[kiln::global_id()] = user_function(column[kiln::global_id()]); };
  const auto with = [&](const std::vector<kiln::Source>& sources, const std::string& target = "") {
    return kiln::function(query, kiln::types<>, {.target = target, .link = sources});
  };
  const auto defining = [](const std::string& body) {
    return kiln::Source::text("float helper(float); namespace test { float user_function(float x) { return " +
                              body + "; } }");
  };

  with({defining("x * x")})(kiln::threads(3));
  with({kiln::Source::text("float helper(float x) { return x + 1; }"), defining("helper(x)")})(
      kiln::threads(3));
  EXPECT_THAT(column.to_vector(), ElementsAre(2, 5, 10));
  EXPECT_TRUE(with({defining("x * x")}).cache_hit());
  EXPECT_THAT(with({defining("x * x")}, "sm_90").image(), AllOf(HasSubstr("mul."), Not(HasSubstr("call"))));
  EXPECT_THAT(read_elf(with({defining("x * x")}, "gfx90a").image()).undefined, testing::IsEmpty());

  EXPECT_THAT(MESSAGE_OF(kiln::CompileError, with({})),
              HasSubstr("'test::user_function(float)' has no definition"));
  EXPECT_THAT(MESSAGE_OF(kiln::CompileError, with({defining("y")})),
              HasSubstr("cannot compile a source in .link:\n<source>:1:"));
  EXPECT_THAT(MESSAGE_OF(kiln::CompileError, with({defining("x"), defining("-x")})),
              HasSubstr("'test::user_function(float)' is defined twice"));
  EXPECT_THAT(
      MESSAGE_OF(kiln::CompileError,
                 with({kiln::Source::text("namespace test { double user_function(float) { return 1; } }")})),
      HasSubstr("is declared with one type and defined with another"));
}

struct Settings {
  int step = 2;
  double unused = 0;
};
kiln::Global<Settings> settings;
kiln::Global<int> counter = 5;
/// Only kernels name this one.
kiln::Global<int> hidden = 40;

TEST_P(Conformance, KernelsAndTheirVariantsShareAGlobal) {
  EXPECT_EQ(settings.get().step, 2);
  counter.set(5);
  const auto add = [] { kiln::atomic_add(&*counter, settings->step); };
  launch(kiln::threads(10), add);
  settings.set({.step = 100});
  const kiln::Kernel variant = kiln::function(add, kiln::types<>, {.fast_math = true});
  variant(kiln::threads(1));
  EXPECT_EQ(counter.get(), 125);
  EXPECT_EQ(variant.get<int>("test::(anonymous namespace)::counter"), 125);
  settings.set({});

  launch(kiln::threads(1), [] { *hidden += 2; });
  launch(kiln::threads(1), [] { *counter = std::exchange(*hidden, 40); });
  EXPECT_EQ(counter.get(), 42);
  EXPECT_THAT(MESSAGE_OF(kiln::Error, *counter), HasSubstr("only a kernel can use"));
}

TEST_P(Conformance, EachSourceHasOneSetOfGlobals) {
  const std::string text = "namespace app { kiln::Global<long> total = 7; } void add(long n) { *app::total "
                           "+= n; } void twice() { *app::total *= 2; }";
  const auto source = kiln::Source::text(text);
  const kiln::Kernel add = kiln::function(source, "add", {"long"});
  add(kiln::threads(1), 3L);
  kiln::function(source, "twice")(kiln::threads(1));
  EXPECT_EQ(add.get<long>("app::total"), 20);
  add.set("app::total", -1L);
  EXPECT_EQ(kiln::function(source, "twice").get<long>("app::total"), -1);
  EXPECT_EQ(kiln::function(kiln::Source::text(text), "twice").get<long>("app::total"), 7);
  EXPECT_EQ(MESSAGE_OF(kiln::Error, add.get<long>("total")),
            "add uses no global 'total'; it uses [app::total]");
  EXPECT_EQ(MESSAGE_OF(kiln::Error, add.set("app::total", 1)),
            "the global 'app::total' has 8 bytes, and not 4");
}

} // namespace
} // namespace test

#include "support/matchers.hpp"
#include "support/process.hpp"

namespace test {
namespace {

Outcome build(const std::string& compiler, const std::string& text) {
  const TemporaryDirectory directory;
  return run({compiler, "-std=c++20", "-fsyntax-only", "-I", prefix() / "include",
              directory.write("app.cpp", "#include <kiln/kiln.hpp>\n" + text)});
}

TEST(BuildErrors, ALaunchNeedsKilnsCompiler) {
  const Outcome outcome = build("g++", "int main() { kiln::launch(kiln::threads(1), [] {}); }");
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("kiln_add_kernels"));
}

TEST(BuildErrors, NameEachThingThatCannotGoToADevice) {
  const Outcome outcome = build(tool("kiln-c++"), R"(
struct Settings { int n; std::string title; };
struct Virtual { virtual void f() {} };
struct Callback { void (*call)(); };
struct Alias { int& target; };
struct Huge { char bytes[2 << 20]; };
struct Solver {
  int n;
  void step(Settings settings, Virtual v, Callback callback, Alias alias, const Huge& huge) {
    const auto shape = kiln::threads(1);
    int local = 0;
    kiln::launch(shape, [&] { local = 1; });
    kiln::launch(shape, [this] { n = 1; });
    kiln::launch(shape, [](const auto&...) {}, settings, v, callback, alias, huge);
  }
};)");
  EXPECT_NE(outcome.status, 0);
  for (const char* message :
       {"app.cpp:13:31: error: kernel 'lambda at app.cpp:13': capture local",
        "capture local is by reference, to host memory; write [=] or [local]",
        "capture this points to host memory; write [*this] to copy the object",
        "argument 1.title cannot be copied as bytes: 'std::basic_string<char>' has a destructor",
        "argument 2 cannot be copied as bytes: 'Virtual' has virtual functions or bases",
        "argument 3.call is a pointer to a host function", "argument 4.target is a reference to host memory",
        "argument 5 takes the arguments past the limit of 1048576 bytes"})
    EXPECT_THAT(outcome.err, HasSubstr(message));
}

} // namespace
} // namespace test

// PoCL takes more than a GPU's driver would, so these look at the module itself.
#include "support/images.hpp"
#include "support/matchers.hpp"
#include "support/process.hpp"

#include <kiln/kiln.hpp>

namespace test {
namespace {

TEST(Spirv, VariablesHaveTheirStorageClasses) {
  const std::string code = compile(R"(const int table[] = {1, 2, 3, 5};
    void k(kiln::Span<int> x) {
      int own[8] = {};
      own[x[0] & 7] = table[x[1] & 3];
      const auto tile = kiln::shared<int, 64>();
      tile[kiln::thread_id()] = own[x[2] & 7];
      kiln::barrier();
      x[3] = kiln::atomic_load(&tile[1]);
    })",
                                   "kiln::Span<int>", "spirv");
  for (const char* storage : {"Function", "CrossWorkgroup"})
    EXPECT_THAT(code, ContainsRegex(std::string("OpVariable %[0-9]+ ") + storage));
  EXPECT_THAT(code, AllOf(HasSubstr("OpTypePointer Workgroup"), HasSubstr("OpControlBarrier"),
                          HasSubstr("OpAtomicOr")));
}

TEST(Spirv, SaysWhatOpenclLacks) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"void k(long* p) { *p = (__int128(p[0]) * p[1]) >> 64; }", "__int128"},
      {"long f(long n) { return n < 2 ? n : f(n - 1) * f(n - 2); } void k(long* p) { *p = f(*p); }",
       "recursion"},
      {"long f() { return 1; } long g() { return 2; } long (*const all[])() = {f, g}; void k(long* p) { *p = "
       "all[*p](); }",
       "indirect calls"},
      {"void k(long* p) { *p = long(new long); }", "a heap"},
      {"void k(long* p) { (*reinterpret_cast<kiln::Hostcall<void()>*>(p))(); }", "hostcalls"},
      {"void k(long* p) { kiln::atomic_add(reinterpret_cast<char*>(p), 1); }",
       "atomics of fewer than 32 bits"}};
  for (const auto& [text, feature] : cases)
    EXPECT_THAT(MESSAGE_OF(kiln::CompileError,
                           kiln::function(kiln::Source::text(text), "k", {"long*"}, {.target = "spirv"})),
                AllOf(HasSubstr("OpenCL lacks " + feature), HasSubstr("at <source>:1")));
}

} // namespace
} // namespace test

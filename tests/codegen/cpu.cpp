#include "support/images.hpp"
#include "support/matchers.hpp"

namespace test {
namespace {

std::string ir_of(const std::string& source, const std::string& types) {
  return compile(source, types, "cpu", {"--emit", "llvm"});
}

auto stores_vectors() { return ContainsRegex("(store|masked.store[^(]*\\() ?<[0-9]+ x float>"); }

TEST(Cpu, VectorisesAcrossThreadsDespiteBoundsChecks) {
  const std::string spans = "kiln::Span<float>, kiln::Span<float>";
  EXPECT_THAT(ir_of("void k(auto x, auto y) { auto i = kiln::global_id(); y[i] += 2 * x[i]; }", spans),
              stores_vectors());
  EXPECT_THAT(ir_of("void k(auto x, auto y) { int i = kiln::global_id(); y[i] = x[i] + x[i + 1]; }", spans),
              stores_vectors());
  EXPECT_THAT(ir_of("void k(auto x, auto y, auto w) { auto i = kiln::global_id(1) * w + kiln::global_id(0); "
                    "y[i] = x[i - w] + x[i + w]; }",
                    spans + ", unsigned long"),
              stores_vectors());
}

TEST(Cpu, VectorisesBetweenBarriers) {
  EXPECT_THAT(ir_of(R"(void k(kiln::Span<float> x) {
                         auto tile = kiln::shared<float, 256>();
                         tile[kiln::thread_id()] = x[kiln::global_id()] * 2;
                         kiln::barrier();
                         x[kiln::global_id()] = tile[255 - kiln::thread_id()];
                       })",
                    "kiln::Span<float>"),
              stores_vectors());
}

} // namespace
} // namespace test

// Random code on the device, against the same code as GCC compiles it for the host.
#include "conformance/conformance.hpp"
#include "support/random_function.hpp"

#include <job/environment.hpp>

#include <dlfcn.h>
#include <fmt/core.h>

namespace test {
namespace {

using Word = unsigned long;
using Compute = Word(Word x, Word u, const unsigned* table);

/// A function that breaks the language's rules traps, so that a difference is Kiln's fault.
void* load_for_host(unsigned first, unsigned count) {
  std::string text;
  for (unsigned seed = first; seed < first + count; ++seed)
    text += fmt::format("namespace n{0} {{ {1} extern \"C\" {{ auto* compute{0} = compute; }} }}\n", seed,
                        random_function(seed));
  const TemporaryDirectory directory;
  output_of({"g++", "-std=c++20", "-w", "-shared", "-fPIC", "-fsanitize=undefined", "-fsanitize-trap",
             directory.write("host.cpp", text), "-o", directory / "host.so"});
  return dlopen((directory / "host.so").c_str(), RTLD_NOW);
}

void compare(unsigned seed, Compute* on_host) {
  const std::string text = random_function(seed);
  SCOPED_TRACE("seed " + std::to_string(seed) + text);
  const kiln::Kernel kernel =
      kiln::function(kiln::Source::text(text + R"(
    void kernel(kiln::Span<const Word> x, Word u, const unsigned* table, kiln::Span<Word> out) {
      out[kiln::global_id()] = compute(x[kiln::global_id()], u, table);
    })"),
                     "kernel", {"kiln::Span<const Word>", "Word", "const unsigned*", "kiln::Span<Word>"});
  const std::vector table = random_values<unsigned>(64, 0, ~0U, seed);
  const std::vector x = random_values<Word>(300, 0, ~Word{0} >> (seed % 4 * 16), seed);
  const Word u = x.front() >> 3U;
  std::vector<Word> expected;
  std::ranges::transform(x, std::back_inserter(expected),
                         [&](Word each) { return on_host(each, u, table.data()); });

  const kiln::Array device_x(x);
  const kiln::Array device_table(table);
  const kiln::Array<Word> out(x.size());
  // The first launch is of the general build, and the last of a variant.
  for (const int launches : {1, 32, 1}) {
    kiln::wait_for_variants();
    for (int launch = 0; launch < launches; ++launch)
      kernel(kiln::threads(x.size()), device_x, u, device_table.data(), out);
    ASSERT_EQ(out.to_vector(), expected);
  }
  EXPECT_THAT(kernel.variants(), testing::SizeIs(1));
}

TEST_P(Conformance, RandomKernelsAgreeWithTheHost) {
  const Setting no_recording("KILN_RECORD", "");
  const unsigned first = kiln::number_setting("KILN_TEST_SEED", 0);
  constexpr unsigned count = 12;
  void* library = load_for_host(first, count);
  ASSERT_NE(library, nullptr) << dlerror();

  for (unsigned seed = first; seed < first + count; ++seed)
    compare(seed, *static_cast<Compute**>(dlsym(library, fmt::format("compute{}", seed).c_str())));
}

TEST_P(Conformance, AVariantKeepsTheWidthsThatTheOptimiserInvents) {
  const auto sum = [](Word x) {
    Word total = 0;
    for (Word i = 0; i < x % 7; ++i)
      total += i;
    return total;
  };
  const auto count_bits = [](Word x) {
    const struct {
      int field : 19;
    } narrow{static_cast<int>(x % 1000) - 500};
    return __builtin_popcountl(narrow.field & 0x7FFFF) + std::abs(narrow.field);
  };
  for (int launch = 0; launch < 40; ++launch) {
    expect_as_host(sum, counting<Word>(64));
    expect_as_host(count_bits, counting<Word>(1000));
    kiln::wait_for_variants();
  }
}

TEST_P(Conformance, IntegersOfOddWidthsAgreeWithTheHost) {
  const auto compute = []<class Wide>(Word x) {
    const Wide a = (Wide{x} << 29U) ^ (Wide{x} * x);
    const Wide b = x % 2 == 0 ? a + (Wide{~x} << 5U) : (a * a) - static_cast<Wide>(static_cast<long>(x));
    return std::array<Word, 4>{static_cast<Word>(b), static_cast<Word>(b >> 7U), static_cast<Word>(b >> 64U),
                               a < b};
  };
  const std::vector inputs = random_values<Word>(500, 0, ~Word{0});
  expect_as_host([=](Word x) { return compute.operator()<unsigned _BitInt(65)>(x); }, inputs);
  expect_as_host([=](Word x) { return compute.operator()<unsigned _BitInt(96)>(x); }, inputs);
  expect_as_host([=](Word x) { return compute.operator()<unsigned _BitInt(200)>(x); }, inputs);
}

} // namespace
} // namespace test

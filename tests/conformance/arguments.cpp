#include "conformance/conformance.hpp"

#include <tuple>

namespace test {
namespace {

struct Wide {
  float before;
  __int128 value;
  float after;
  bool operator==(const Wide&) const = default;
};

struct alignas(64) Awkward {
  char letter;
  unsigned small : 3;
  int signed_bits : 11;
  Wide wide;
  long double unused;
  int last;
  bool operator==(const Awkward&) const = default;
};

constexpr __int128 large = (static_cast<__int128>(0x0123456789abcdef) << 64U) + 77;

TEST_P(Conformance, ArgumentsKeepTheHostsLayout) {
  SKIP_ON_OPENCL("__int128");
  const Awkward sent{.letter = 'k',
                     .small = 5,
                     .signed_bits = -700,
                     .wide = {.before = 1, .value = -large, .after = 2},
                     .unused = 0.1L,
                     .last = 9};
  const kiln::Array<Awkward> copy(1);
  const kiln::Array<long> fields(6);
  launch(
      kiln::threads(1),
      [=](char first, const Awkward& value, bool flag) {
        copy[0] = value;
        fields[0] = first + static_cast<int>(flag);
        fields[1] = value.signed_bits * static_cast<long>(value.small);
        fields[2] = static_cast<long>(value.wide.value / (static_cast<__int128>(1) << 64U));
        fields[3] = static_cast<long>(value.wide.after);
        fields[4] = value.last;
        fields[5] = static_cast<long>(reinterpret_cast<std::uintptr_t>(&value) % 64);
      },
      'a', sent, true);
  EXPECT_TRUE(copy.to_vector()[0] == sent);
  EXPECT_THAT(fields.to_vector(), ElementsAre('b', -3500, -0x0123456789abcdef, 2, 9, 0));
}

constexpr std::array<Wide, 2> table{
    {{.before = 1, .value = large, .after = 2}, {.before = 3, .value = -large, .after = 4}}};

// NOLINTNEXTLINE(performance-unnecessary-value-param): passing by value is what is tested
[[gnu::noinline]] Wide doubled(Wide copy) {
  copy.value *= 2;
  return copy;
}

TEST_P(Conformance, StructsInTablesAndByValue) {
  SKIP_ON_OPENCL("__int128");
  const kiln::Array<Wide> out(4);
  launch(kiln::threads(2), [=] {
    const Wide original = table[kiln::global_id()];
    out[kiln::global_id()] = doubled(original);
    out[kiln::global_id() + 2] = original;
  });
  EXPECT_TRUE(out.to_vector() == (std::vector{doubled(table[0]), doubled(table[1]), table[0], table[1]}));
}

TEST_P(Conformance, ArgumentsLargerThanTheParameterSpace) {
  const kiln::Array<int> out(20000);
  std::array<int, 20000> values{};
  for (int round = 1; round <= 3; ++round) {
    std::ranges::fill(values, round);
    launch(
        kiln::threads(values.size()),
        [=](const auto& given) { out[kiln::global_id()] += given[kiln::global_id()]; }, values);
  }
  EXPECT_THAT(out.to_vector(), Each(6));
}

TEST_P(Conformance, ArraysInsideStructsAndTuples) {
  struct Pair {
    std::array<kiln::Array<int>, 2> arrays;
  };
  const Pair pair{.arrays = {kiln::Array<int>{1, 2}, kiln::Array<int>{10, 20}}};
  const kiln::Array<int> out(2);
  launch(
      kiln::threads(2),
      [](Pair copy,
         const std::tuple<kiln::Array<int>, int>& target) { // NOLINT(performance-unnecessary-value-param)
        const auto i = kiln::global_id();
        std::get<0>(target)[i] = copy.arrays[0][i] + copy.arrays[1][i] + std::get<1>(target);
      },
      pair, std::tuple(out, 100));
  EXPECT_THAT(out.to_vector(), ElementsAre(111, 122));
}

TEST_P(Conformance, PointersAndSubspans) {
  const kiln::Array values(counting<int>(6));
  launch(
      kiln::threads(2),
      [](const int* from, kiln::Span<int> to) { to[kiln::global_id()] = from[kiln::global_id()]; },
      values.data() + 4, values.subspan(1, 2));
  EXPECT_THAT(values.to_vector(), ElementsAre(0, 4, 5, 3, 4, 5));
}

TEST_P(Conformance, DynamicLaunchWithABuffer) {
  const auto kernel =
      kiln::function([](kiln::Span<std::uint16_t> out, short value) { out[out.size() - 1] = value; },
                     kiln::types<kiln::Span<std::uint16_t>, short>);
  ASSERT_EQ(kernel.signature().size(), 2);
  EXPECT_EQ(kernel.signature()[0].spelling, "kiln::Span<unsigned short>");
  EXPECT_EQ(kernel.signature()[1].type.value,
            (kiln::Layout{.kind = kiln::Kind::signed_integer, .size = 2, .alignment = 2}));

  const kiln::Buffer buffer(4);
  const std::vector<kiln::Arg> args{buffer, short{0x0102}};
  kernel.launch(kiln::threads(1), args);
  EXPECT_THAT(buffer.to_vector(), ElementsAre(std::byte{0}, std::byte{0}, std::byte{2}, std::byte{1}));
  EXPECT_THAT(MESSAGE_OF(kiln::Error, kernel.launch(kiln::threads(1), {kiln::Buffer(3), short{1}})),
              HasSubstr("a Buffer of 3 bytes"));
}

} // namespace
} // namespace test

#include "conformance/conformance.hpp"

#include <kiln/algorithm.hpp>

namespace test {
namespace {

constexpr std::array<std::size_t, 8> sizes{0, 1, 31, 257, 4096, 8193, 70000, 400001};

/// Composing these is associative and not commutative, and they fill no power of two bytes.
struct Affine {
  unsigned scale = 1;
  unsigned offset = 0;
  unsigned count = 0;
  bool operator==(const Affine&) const = default;
};
constexpr auto compose = [](const Affine& a, const Affine& b) {
  return Affine{
      .scale = a.scale * b.scale, .offset = (a.offset * b.scale) + b.offset, .count = a.count + b.count};
};

std::vector<Affine> random_maps(std::size_t count) {
  std::vector<Affine> maps;
  for (const unsigned value : random_values(count, 0U, ~0U))
    maps.push_back({.scale = value | 1U, .offset = value >> 3U, .count = 1});
  return maps;
}

TEST_P(Conformance, FillAndTransform) {
  for (const std::size_t size : sizes) {
    const kiln::Array<int> a(size + 1);
    const kiln::Array b(counting<short>(size));
    const kiln::Span<int> all_but_last = a.span().subspan(0, size);
    kiln::fill(all_but_last, 7);
    kiln::transform(all_but_last, all_but_last, [factor = 2](int x) { return factor * x; });
    kiln::transform(all_but_last, b, all_but_last, std::plus());
    std::vector<int> expected(size + 1);
    std::ranges::transform(counting<short>(size), expected.begin(), [](int x) { return x + 14; });
    EXPECT_EQ(a.to_vector(), expected) << size;
  }
  EXPECT_EQ(MESSAGE_OF(kiln::Error, kiln::transform(kiln::Array<int>(2), kiln::Array<int>(3), std::negate())),
            "kiln::transform was given 3 elements where it needs 2");
}

TEST_P(Conformance, ReductionsAreRightAndRepeatable) {
  for (const std::size_t size : sizes) {
    const std::vector<int> values = random_values(size, -1000000, 1000000);
    const kiln::Array array(values);
    EXPECT_EQ(kiln::reduce(array, 5L), std::accumulate(values.begin(), values.end(), 5L)) << size;
    using Best = std::pair<int, std::size_t>;
    const auto lower = [](const Best& a, const Best& b) { return std::min(a, b); };
    const Best best = kiln::transform_reduce(size, Best(2000000, 0), lower,
                                             [=](std::size_t i) { return Best(array[i], i); });
    EXPECT_EQ(best.second, std::ranges::min_element(values) - values.begin());
  }
  const kiln::Array floats(random_values(1 << 19, -1.F, 1.F));
  const float first = kiln::reduce(floats);
  EXPECT_NEAR(first, kiln::reduce(floats, 0.0), 0.01);
  for (int repeat = 0; repeat < 3; ++repeat)
    EXPECT_EQ(kiln::reduce(floats), first);
  const auto past_the_end = [=](std::size_t i) { return floats[i]; };
  EXPECT_THROW(kiln::transform_reduce(floats.size() + 1, 0.F, kiln::Plus{}, past_the_end), kiln::KernelError);
}

TEST_P(Conformance, ScansKeepTheirOrder) {
  const auto check = []<class T>(const std::vector<T>& values, T initial, auto combine) {
    std::vector<T> inclusive(values.size());
    std::vector<T> exclusive(values.size());
    std::inclusive_scan(values.begin(), values.end(), inclusive.begin(), combine);
    std::exclusive_scan(values.begin(), values.end(), exclusive.begin(), initial, combine);
    const kiln::Array array(values);
    // One element in, so that it is not aligned.
    const kiln::Array<T> padded(values.size() + 2);
    kiln::inclusive_scan(array, padded.span().subspan(1, values.size()), combine);
    inclusive.insert(inclusive.begin(), T{});
    inclusive.emplace_back();
    std::vector<T> actual = padded.to_vector();
    EXPECT_TRUE(std::equal(actual.begin() + 1, actual.end() - 1, inclusive.begin() + 1)) << values.size();
    EXPECT_EQ(actual.front(), actual.back());
    kiln::exclusive_scan(array, array, initial, combine);
    EXPECT_TRUE(array.to_vector() == exclusive) << values.size();
  };
  for (const std::size_t size : sizes) {
    check(random_values(size, 0U, ~0U), 9U, kiln::Plus{});
    check(random_maps(size), Affine{.scale = 3, .offset = 4}, compose);
  }
}

template <class T> void check_transpose(std::size_t batches, std::size_t rows, std::size_t columns) {
  const std::vector<T> values = counting<T>(batches * rows * columns);
  std::vector<T> expected(values.size());
  for (std::size_t i = 0; i < values.size(); ++i)
    expected[(i / (rows * columns) * rows * columns) + (i % columns * rows) + (i / columns % rows)] =
        values[i];
  const kiln::Array<T> out(values.size());
  kiln::transpose(kiln::Array(values), out, rows, columns);
  EXPECT_TRUE(out.to_vector() == expected) << batches << " x " << rows << " x " << columns;
}

TEST_P(Conformance, TransposeAndStridedCopy) {
  for (const auto& [batches, rows, columns] : {std::array{1, 1, 1},
                                               {1, 128, 64},
                                               {3, 65, 130},
                                               {2, 3, 1000},
                                               {500, 2, 2},
                                               {1, 17, 16},
                                               {2, 263, 131},
                                               {1, 127, 64}}) {
    check_transpose<int>(batches, rows, columns);
    check_transpose<double>(batches, rows, columns);
  }
  const kiln::Array in(counting<int>(12));
  const kiln::Array<int> out(4);
  kiln::copy_strided(kiln::view(out, 2, 2), kiln::view(in, 3, 4).slice(0, 2, 2, -1).slice(1, 1, 2, 2));
  EXPECT_THAT(out.to_vector(), ElementsAre(9, 11, 5, 7));
  EXPECT_THAT(MESSAGE_OF(kiln::Error, kiln::transpose(in, in.clone(), 5, 2)),
              HasSubstr("no whole number of matrices of 5 by 2"));
  EXPECT_THAT(MESSAGE_OF(kiln::Error, kiln::transpose(in, in, 3, 4)), HasSubstr("cannot work in place"));
}

TEST_P(Conformance, AlgorithmsPassTwoToThe32Elements) {
  if (kiln::Device::current().memory_bytes() < std::size_t{15} << 30U)
    GTEST_SKIP() << "needs a device with 15 GiB";
  using Byte = std::uint8_t;
  constexpr std::size_t rows = 65537;
  constexpr std::size_t columns = 65543;
  constexpr std::size_t count = rows * columns;
  const auto a = kiln::Array<Byte>::uninitialized(count);
  const auto b = kiln::Array<Byte>::uninitialized(count);
  const auto mismatches = [](kiln::Span<const Byte> actual, auto expected) {
    return kiln::transform_reduce(count, 0UL, kiln::Plus{}, [=](std::size_t i) {
      return actual.data()[i] != static_cast<Byte>(expected(i));
    });
  };
  kiln::fill(a, 1);
  EXPECT_EQ(kiln::reduce(a, 0UL), count);
  kiln::transform(a, a, [](Byte x) { return 3 * x; });
  kiln::exclusive_scan(a, a);
  EXPECT_EQ(mismatches(a, [](std::size_t i) { return 3 * i; }), 0);
  kiln::transpose(a, b, rows, columns);
  EXPECT_EQ(mismatches(b, [](std::size_t i) { return 3 * ((i % rows * columns) + (i / rows)); }), 0);
  kiln::copy_strided(kiln::view(b, count), kiln::view(a, count).slice(0, count - 1, count, -1));
  EXPECT_EQ(mismatches(b, [](std::size_t i) { return 3 * (count - 1 - i); }), 0);
}

} // namespace
} // namespace test

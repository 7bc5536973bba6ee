// libstdc++ 12's own stable_sort uses a function that it has deprecated.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#include "conformance/conformance.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>

namespace test {
namespace {

std::array<int, 100> scrambled(int seed) {
  std::array<int, 100> values{};
  std::ranges::generate(values, [state = static_cast<unsigned>(seed)]() mutable {
    state = (state * 1664525U) + 1013904223U;
    return static_cast<int>(state >> 24U);
  });
  return values;
}

TEST_P(Conformance, AlgorithmsAndNumeric) {
  SKIP_ON_OPENCL("recursion");
  expect_as_host(
      [](int seed) {
        std::array values = scrambled(seed);
        std::sort(values.begin(), values.begin() + 60); // NOLINT(modernize-use-ranges)
        std::stable_sort(values.begin() + 60, values.end(), [](int a, int b) { return a / 16 > b / 16; });
        // NOLINTNEXTLINE(modernize-use-ranges): both forms should work
        std::rotate(values.begin(), values.begin() + 7, values.end());
        std::ranges::next_permutation(values);
        std::ranges::nth_element(values, values.begin() + 50);
        std::ranges::make_heap(values);
        std::adjacent_difference(values.begin(), values.begin() + 20, values.begin());
        std::inclusive_scan(values.begin() + 20, values.end(), values.begin() + 20);
        values[0] = std::gcd(values[30], values[31]) + std::midpoint(values[1], values[2]) +
                    std::reduce(values.begin(), values.end());
        return values;
      },
      counting<int>(200));
}

TEST_P(Conformance, RangesAndVocabularyTypes) {
  expect_as_host(
      [](int n) {
        const std::array values = scrambled(n);
        int sum = 0;
        for (const int value :
             std::ranges::filter_view(std::span(values).subspan(n % 10), [](int v) { return v % 2 == 0; }))
          sum += value;
        std::variant<int, float, std::pair<int, int>> choice = n;
        if (n % 3 == 1)
          choice = std::pair(n, 2);
        const std::optional<int> maybe = n % 2 == 0 ? std::optional(n) : std::nullopt;
        const auto [first, second] = std::max(std::tuple(n % 5, n), std::tuple(2, 7));
        const auto size = std::visit([](const auto& held) { return static_cast<int>(sizeof held); }, choice);
        return std::array{sum,
                          size,
                          maybe.value_or(-1),
                          first,
                          second,
                          *std::ranges::max_element(values),
                          n % 3 == 1 ? 0 : std::get<int>(choice)};
      },
      counting<int>(100));
}

TEST_P(Conformance, Bits) {
  expect_as_host(
      [](std::uint64_t x) {
        return std::array<std::uint64_t, 7>{static_cast<std::uint64_t>(std::popcount(x) +
                                                                       (100 * std::countl_zero(x)) +
                                                                       (10000 * std::countr_one(x))),
                                            std::rotl(x, static_cast<int>(x % 70)),
                                            std::bit_floor(x),
                                            std::bit_ceil(x >> 9U),
                                            __builtin_bswap64(x),
                                            std::bit_cast<std::uint64_t>(static_cast<double>(x)),
                                            __builtin_bitreverse32(x)};
      },
      random_values<std::uint64_t>(300, 0, ~0UL));
}

TEST_P(Conformance, RandomEnginesAndDistributions) {
  SKIP_ON_OPENCL("__int128");
  expect_as_host(
      [](unsigned seed) {
        std::mt19937 twister(seed);
        std::minstd_rand small(seed);
        std::mt19937_64 wide(seed);
        std::array<std::uint64_t, 8> out{
            twister(),
            small(),
            wide(),
            std::ranlux24(seed)(),
            std::uniform_int_distribution<std::uint64_t>(5, 1000)(wide),
            std::bernoulli_distribution(0.3)(twister),
            std::bit_cast<std::uint32_t>(std::uniform_real_distribution<float>()(twister))};
        std::shuffle(out.begin(), out.end(), twister);
        return out;
      },
      counting<unsigned>(64));
  expect_near_host(
      [](unsigned seed) {
        std::mt19937 engine(seed);
        return std::array<double, 6>{std::normal_distribution<double>(1, 2)(engine),
                                     std::exponential_distribution<double>(3)(engine),
                                     std::gamma_distribution<double>(2)(engine),
                                     static_cast<double>(std::poisson_distribution<int>(40)(engine)),
                                     static_cast<double>(std::binomial_distribution<int>(90, 0.4)(engine)),
                                     static_cast<double>(std::discrete_distribution<int>({1, 2, 3})(engine))};
      },
      counting<unsigned>(64), 1e-12);
}

TEST_P(Conformance, CStrings) {
  expect_as_host(
      [](int n) {
        std::array<char, 48> buffer{};
        char* text = buffer.data();
        const char* word = std::array{"kiln", "", "oven door", "\xFFk"}[n % 4];
        std::strcat(std::strcpy(text, word), " and more");
        std::strncat(text, word, n % 7);
        std::memmove(text + (n % 3), text, std::strlen(text) + 1);
        std::strncpy(text + 32, word, n % 11);
        const auto at = [&](const void* found) {
          return found ? static_cast<const char*>(found) - text : -1;
        };
        const auto sign = [](int order) {
          return static_cast<long>(order > 0) - static_cast<long>(order < 0);
        };
        return std::array<long, 11>{sign(std::strcmp(text, "kiln")),
                                    sign(std::strncmp(text, word, n % 6)),
                                    sign(std::memcmp(text, text + 32, n % 9)),
                                    at(std::strchr(text, 'o')),
                                    at(std::strrchr(text, 'n')),
                                    at(std::strstr(text, word)),
                                    at(std::memchr(text, 'd', n % 20)),
                                    at(std::strpbrk(text, "rv")),
                                    static_cast<long>(std::strspn(text, "kil")),
                                    static_cast<long>(std::strcspn(text, " ")),
                                    static_cast<long>(std::string_view(text).find("or"))};
      },
      counting<int>(300));
}

TEST_P(Conformance, ContainersLocalToAThread) {
  SKIP_ON_OPENCL("a heap");
  expect_as_host(
      [](int n) {
        std::vector<int> values;
        for (const int value : scrambled(n))
          if (value % 7 < n % 8)
            values.insert(values.begin() + static_cast<long>(values.size() / 2), value);
        const auto boxed = std::make_unique<std::vector<int>>(values);
        const std::function<int(int)> shifted = [values](int x) {
          return x + static_cast<int>(values.size());
        };
        const std::string text = "a string too long to be held in place, " + std::to_string(n);
        return std::array{std::accumulate(boxed->begin(), boxed->end(), 0), shifted(n),
                          static_cast<int>(text.size()), static_cast<int>(text.back())};
      },
      counting<int>(2000));
  EXPECT_EQ(kiln::Device::current().heap_bytes_in_use(), 0);
}

TEST_P(Conformance, SharedPointersDivAndNamesInStatics) {
  SKIP_ON_OPENCL("a heap");
  expect_as_host(
      [](int n) {
        static const char* name = "kiln";
        const auto first = std::make_shared<int>(n);
        const std::array copies{first, first};
        return std::array<long, 5>{*copies[1] + first.use_count(), std::div(n - 9, 4).rem,
                                   std::ldiv(n, -3).quot, std::lldiv(n, 5).rem, name[n % 4]};
      },
      counting<int>(20));
}

} // namespace
} // namespace test

#include "conformance/conformance.hpp"

#include <bit>
#include <cmath>
#include <memory>

namespace test {
namespace {

int ackermann(int m, int n) {
  if (m == 0)
    return n + 1;
  return ackermann(m - 1, n == 0 ? 1 : ackermann(m, n - 1));
}

int depth_of(int n) { return n == 0 ? 0 : (depth_of(n - 1) * 3 % 1001) ^ n; }

TEST_P(Conformance, Recursion) {
  SKIP_ON_OPENCL("recursion");
  expect_as_host([](int n) { return ackermann(2, n); }, counting<int>(16));
}

TEST_P(Conformance, RecursionPastTheStackFailsAndALargerStackHelps) {
  SKIP_ON_OPENCL("recursion");
  const kiln::Array<int> out(1);
  const auto descend = [=](int depth) { out[0] = depth_of(depth); };
  launch(kiln::threads(1), descend, 10'000'000);
  EXPECT_EQ(failure_at_next_wait().message, "recursion overflowed the stack; raise .stack_bytes");
  kiln::function(descend, kiln::types<int>, {.stack_bytes = 32 << 10})(kiln::threads(1), 300);
  EXPECT_THAT(out.to_vector(), ElementsAre(depth_of(300)));
}

struct Figure {
  Figure() = default;
  Figure(const Figure&) = delete;
  Figure& operator=(const Figure&) = delete;
  virtual ~Figure() = default;
  [[nodiscard]] virtual int area() const = 0;
};
struct Square : Figure {
  int side = 3;
  [[nodiscard]] int area() const override { return side * side; }
};
struct Doubled : Figure {
  explicit Doubled(std::unique_ptr<Figure> figure) : inner(std::move(figure)) {}
  [[nodiscard]] int area() const override { return (2 * inner->area()) + 1; }
  std::unique_ptr<Figure> inner;
};

TEST_P(Conformance, VirtualCallsOnObjectsMadeInTheKernel) {
  SKIP_ON_OPENCL("a heap");
  expect_as_host(
      [](int layers) {
        std::unique_ptr<Figure> figure = std::make_unique<Square>();
        for (int layer = 0; layer < layers; ++layer)
          figure = std::make_unique<Doubled>(std::move(figure));
        return figure->area();
      },
      counting<int>(12));
}

int negated(int x) { return -x; }
int squared(int x) { return x * x; }
constexpr std::array operations{negated, squared};
constexpr std::array names{"zero", "one", "two"};

TEST_P(Conformance, ConstantTablesAndStaticsThatFold) {
  SKIP_ON_OPENCL("indirect calls");
  expect_as_host(
      [](int n) {
        static constexpr std::array primes{2, 3, 5, 7, 11};
        // NOLINTNEXTLINE(modernize-use-std-numbers)
        static const double ln_two = std::log(2.0);
        static const int from_call = squared(9);
        return std::array<double, 4>{1.0 * primes[n % 5], 1.0 * operations[n % 2](n),
                                     1.0 * names[n % 3][n % 2], ln_two * from_call};
      },
      counting<int>(30));
}

TEST_P(Conformance, WideIntegers) {
  SKIP_ON_OPENCL("__int128");
  using Wide = __int128;
  expect_as_host(
      [](std::int64_t x) {
        const Wide wide = (Wide{x} * (x | 1) * (x % 2 == 0 ? 1 : -1)) >> (x & 127);
        const Wide divisor = (x >> 7) | 1;
        return std::array<Wide, 7>{
            wide / divisor,
            wide % divisor,
            std::bit_cast<std::int32_t>(static_cast<float>(wide)),
            std::bit_cast<std::int64_t>(static_cast<double>(wide)),
            std::bit_cast<std::int64_t>(static_cast<double>(static_cast<unsigned __int128>(wide))),
            static_cast<Wide>(static_cast<double>(wide) * 0.75),
            static_cast<Wide>(static_cast<float>(x) * 1e10F)};
      },
      random_values<std::int64_t>(1000, -(1L << 62), 1L << 62));
}

TEST_P(Conformance, HalfAndBfloat16) {
  SKIP_ON_OPENCL("f16 and bfloat16");
  const std::vector<float> inputs = random_values(1000, -200.F, 200.F);
  expect_as_host(
      [](float x) {
        const auto a = static_cast<kiln::half>(x);
        const auto b = static_cast<kiln::half>(0.37);
        const std::array<kiln::half, 4> results{a + b, a * b, a / b,
                                                static_cast<kiln::half>(static_cast<int>(a))};
        return std::bit_cast<std::array<std::uint16_t, 4>>(results);
      },
      inputs);

  // GCC 12's run-time library cannot convert to bfloat16, so the host rounds by hand.
  const auto rounded = [](float x) {
    const float unit = std::ldexp(1.F, std::ilogb(x) - 7);
    return std::rint(x / unit) * unit;
  };
  const auto results = on_device(
      [](float x) {
        const auto a = static_cast<kiln::bfloat16>(x);
        const kiln::bfloat16 square = a * a;
        return std::array<float, 3>{a, square, static_cast<kiln::bfloat16>(static_cast<double>(x) * 4)};
      },
      inputs);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const float a = rounded(inputs[i]);
    ASSERT_THAT(results[i], ElementsAre(a, rounded(a * a), 4 * a));
  }
}

struct Precise {
  long double value;
  int tag;
};

TEST_P(Conformance, ALongDoubleCanBeCopiedAndItsConstantsFold) {
  SKIP_ON_OPENCL("long double");
  const auto results = on_device(
      [](const Precise& in) {
        // NOLINTNEXTLINE(modernize-use-std-numbers)
        return Precise{in.value, in.tag + static_cast<int>(std::log(1e9L) / std::log(2.L))};
      },
      std::vector<Precise>{{1.L / 3, 1}});
  EXPECT_EQ(results[0].value, 1.L / 3);
  EXPECT_EQ(results[0].tag, 30);
}

} // namespace
} // namespace test

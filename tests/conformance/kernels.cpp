// What can be a kernel, and the C++ in one.
#include "conformance/conformance.hpp"

#include <algorithm>

namespace test {
namespace {

template <class T> void store(kiln::Span<T> out, T value) { out[kiln::global_id()] = value; }
void store_twice(kiln::Span<int> out, int value) noexcept { out[kiln::global_id()] = 2 * value; }

TEST_P(Conformance, FunctionsAndFunctionTemplates) {
  const kiln::Array<int> out(1);
  launch(kiln::threads(1), store<int>, out, 3);
  EXPECT_THAT(out.to_vector(), ElementsAre(3));
  launch(kiln::threads(1), store_twice, out, 3);
  EXPECT_THAT(out.to_vector(), ElementsAre(6));

  std::vector<int> results;
  for (void (*chosen)(kiln::Span<int>, int) :
       {&store<int>, +[](kiln::Span<int> to, int value) { to[0] = -value; }}) {
    kiln::function(chosen, kiln::types<kiln::Span<int>, int>)(kiln::threads(1), out, 5);
    results.push_back(out.to_vector()[0]);
  }
  EXPECT_THAT(results, ElementsAre(5, -5));
}

template <int Factor, class T> T scaled_on_device(T value) {
  const kiln::Array<T> out(1);
  kiln::launch(
      kiln::threads(1),
      [=](auto given) { out[0] = [=](auto inner) { return [&] { return inner * Factor; }(); }(given); },
      value);
  return out.to_vector()[0];
}

TEST_P(Conformance, GenericAndNestedLambdasInTemplates) {
  EXPECT_EQ(scaled_on_device<2>(21), 42);
  EXPECT_EQ(scaled_on_device<3>(21), 63);
  EXPECT_EQ(scaled_on_device<3>(0.5), 1.5);
}

TEST_P(Conformance, LambdasOnOneLineAreDifferentKernels) {
  const kiln::Array<int> out(2);
  std::apply([](const auto&... lambdas) { (launch(kiln::threads(1), lambdas), ...); },
             std::tuple([=] { out[0] = 1; }, [=] { out[1] = 2; }));
  EXPECT_THAT(out.to_vector(), ElementsAre(1, 2));
}

TEST_P(Conformance, EachThreadHasItsOwnCopyOfAMutableLambda) {
  const kiln::Array<int> out(300);
  launch(kiln::threads(out.size()), [out, counter = 5]() mutable { out[kiln::global_id()] = ++counter; });
  EXPECT_THAT(out.to_vector(), Each(6));
}

struct Offsetter {
  kiln::Array<int> values;
  int offset;

  void run() const {
    kiln::launch(kiln::threads(values.size()), [*this] { values[kiln::global_id()] += offset; });
  }
};

TEST_P(Conformance, CapturesACopyOfThis) {
  const Offsetter offsetter{.values = {1, 2, 3}, .offset = 10};
  offsetter.run();
  EXPECT_THAT(offsetter.values.to_vector(), ElementsAre(11, 12, 13));
}

[[gnu::noinline]] std::size_t fibonacci_plus_id(int n) {
  return n < 2 ? n + kiln::global_id() : fibonacci_plus_id(n - 1) + fibonacci_plus_id(n - 2);
}

TEST_P(Conformance, RecursionThatAsksForItsThread) {
  SKIP_ON_OPENCL("recursion");
  const kiln::Array<std::size_t> out(3);
  launch(kiln::threads(3), [=](int n) { out[kiln::global_id()] = fibonacci_plus_id(n); }, 6);
  EXPECT_THAT(out.to_vector(), ElementsAre(8, 21, 34));
}

struct Figure {
  Figure() = default;
  Figure(const Figure&) = delete;
  Figure& operator=(const Figure&) = delete;
  virtual ~Figure() = default;
  [[nodiscard]] virtual int corners() const = 0;
};
struct Triangle : Figure {
  [[nodiscard]] int corners() const override { return 3; }
};
struct Polygon : Figure {
  [[nodiscard]] int corners() const override { return static_cast<int>(kiln::global_id()) + 10; }
};

TEST_P(Conformance, VirtualCalls) {
  SKIP_ON_OPENCL("indirect calls");
  const kiln::Array<int> out(4);
  launch(kiln::threads(4), [=] {
    const Triangle triangle;
    const Polygon polygon;
    const std::array<const Figure*, 2> figures{&triangle, &polygon};
    out[kiln::global_id()] = figures[kiln::global_id() % 2]->corners();
  });
  EXPECT_THAT(out.to_vector(), ElementsAre(3, 11, 3, 13));
}

TEST_P(Conformance, TheStandardLibrarysSort) {
  SKIP_ON_OPENCL("recursion");
  using Row = std::array<int, 40>;
  std::vector<Row> rows(50);
  for (unsigned seed = 0; Row& row : rows)
    std::ranges::copy(random_values(row.size(), -99, 99, ++seed), row.begin());
  const kiln::Array on_device(rows);
  launch(kiln::threads(rows.size()), [=] { std::ranges::sort(on_device[kiln::global_id()]); });
  for (Row& row : rows)
    std::ranges::sort(row);
  EXPECT_EQ(on_device.to_vector(), rows);
}

constexpr std::array<const char*, 3> words{"zero", "one", "two"};
const auto negate = [](int value) { return -value; };

TEST_P(Conformance, ConstantTablesAndStatelessGlobals) {
  const kiln::Array<int> out(3);
  launch(kiln::threads(3), [=] { out[kiln::global_id()] = negate(words[kiln::global_id()][1]); });
  EXPECT_THAT(out.to_vector(), ElementsAre(-'e', -'n', -'w'));
}

} // namespace
} // namespace test

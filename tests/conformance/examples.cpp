#include "conformance/conformance.hpp"
#include "support/process.hpp"

#include <axpy.hpp>
#include <matmul.hpp>
#include <reduce.hpp>

namespace test {
namespace {

TEST_P(Conformance, AxpyFromBothFrontEnds) {
  constexpr std::size_t count = 100003;
  const kiln::Array x(counting<float>(count));
  const kiln::Array<float> y(count);
  launch(kiln::threads(count), Axpy{}, 2.F, x, y);
  kiln::function(Axpy{}, kiln::types<float, kiln::Span<const float>, kiln::Span<float>>)(kiln::threads(count),
                                                                                         3.F, x, y);
  kiln::function(kiln::Source::file(example("axpy.hpp")), "Axpy",
                 {"float", "kiln::Span<const float>", "kiln::Span<float>"})(kiln::threads(count), 4.F, x, y);

  std::vector<float> expected = counting<float>(count);
  for (float& value : expected)
    value *= 9;
  EXPECT_EQ(y.to_vector(), expected);
}

TEST_P(Conformance, TiledMatrixProduct) {
  constexpr std::size_t m = 67;
  constexpr std::size_t k = 130;
  constexpr std::size_t n = 45;
  const std::vector<float> a = random_values(m * k, -1.F, 1.F, 1);
  const std::vector<float> b = random_values(k * n, -1.F, 1.F, 2);
  const kiln::Array<float> c(m * n);
  launch(kiln::grid({(n + 15) / 16, (m + 15) / 16}, {16, 16}), TiledProduct<16>{}, kiln::Array(a),
         kiln::Array(b), c, m, k, n);

  std::vector<float> expected(m * n);
  for (std::size_t i = 0; i < m * n; ++i)
    for (std::size_t j = 0; j < k; ++j)
      expected[i] += a[(i / n * k) + j] * b[(j * n) + (i % n)];
  EXPECT_THAT(c.to_vector(), testing::Pointwise(testing::FloatNear(1e-4F), expected));
}

TEST_P(Conformance, BlockReduction) {
  const std::vector<long> values = random_values(1000003, -1000000L, 1000000L);
  const kiln::Array on_device(values);
  for (const unsigned block : {1U, 32U, 256U, 1024U}) {
    const kiln::Array<long> total(1);
    launch(kiln::grid(37, block).shared(block * sizeof(long)), BlockSum{}, on_device, total);
    EXPECT_THAT(total.to_vector(), ElementsAre(std::reduce(values.begin(), values.end()))) << block;
  }
}

} // namespace
} // namespace test

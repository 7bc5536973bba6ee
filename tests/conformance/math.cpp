#include "conformance/conformance.hpp"

#include <cmath>
#include <complex>
#include <limits>

namespace test {
namespace {

// Each function, and the most ULPs by which it may differ from the host's. x is in (0, 1) and y in (1, 9).
// clang-format off
#define MATH_FUNCTIONS(X) \
  X(x / y, 0) X(std::sqrt(y), 0) X(std::fma(x, y, x), 0) X(std::fabs(-x), 0) X(std::floor(y), 0) \
  X(std::ceil(y), 0) X(std::trunc(-y), 0) X(std::round(y), 0) X(std::rint(y), 0) X(std::nearbyint(y), 0) \
  X(std::lround(-y), 0) X(std::llround(y), 0) X(std::lrint(y), 0) X(std::llrint(-y), 0) \
  X(std::fmin(x, y), 0) X(std::fmax(x, y), 0) X(std::fdim(y, x), 0) X(std::copysign(x, -y), 0) \
  X(std::fmod(y * T(1e9), x), 0) X(std::remainder(y, x), 0) X(std::ldexp(x, static_cast<int>(y)), 0) \
  X(std::scalbn(x, -static_cast<int>(y)), 0) X(std::scalbln(x, static_cast<long>(y)), 0) \
  X(std::logb(y), 0) X(std::ilogb(x), 0) X(std::nextafter(x, y), 0) X(std::frexp(y, &whole), 0) \
  X(whole, 0) X(std::modf(y, &part), 0) X(part, 0) X(std::remquo(y, x + 1, &whole), 0) X(whole % 8, 0) \
  X(std::fpclassify(x), 0) X(std::sin(y), 3) X(std::cos(y), 3) X(std::sin(y * T(1e6)), 3) \
  X(std::tan(y), 5) X(std::asin(x), 3) X(std::acos(x), 3) X(std::atan(y), 3) X(std::atan2(x, -y), 4) \
  X(std::sinh(y), 4) X(std::cosh(y), 3) X(std::tanh(x), 3) X(std::asinh(y), 4) X(std::acosh(y), 5) \
  X(std::atanh(x), 4) X(std::exp(y), 3) X(std::exp2(y), 3) X(std::expm1(x), 2) X(std::log(x), 2) \
  X(std::log2(y), 2) X(std::log10(y), 3) X(std::log1p(x), 2) X(std::pow(y, x), 5) \
  X(std::pow(T(10), x), 5) X(std::cbrt(y), 5) X(std::hypot(x, y), 4) X(std::erf(x), 3) X(std::erfc(x), 6) \
  X(std::tgamma(y), 12) X(std::lgamma(y + 2), 8) X(std::nexttoward(x, y), 0) X(std::lerp(x, y, x), 2) \
  X(std::hypot(x, y, x), 4)
// clang-format on

#define BOUND_OF(expression, ulps) std::pair(#expression, ulps),
constexpr std::array bounds{MATH_FUNCTIONS(BOUND_OF)};

template <class T> std::array<T, bounds.size()> evaluate(T x, T y) {
  int whole = 0;
  T part = 0;
#define VALUE_OF(expression, ulps) static_cast<T>(expression),
  return {MATH_FUNCTIONS(VALUE_OF)};
}

template <class T> T ulps_between(T actual, T expected) {
  return std::abs(actual - expected) /
         (std::nextafter(std::abs(expected), std::numeric_limits<T>::max()) - std::abs(expected));
}

TEST_P(Conformance, CmathIsWithinItsBoundsOfTheHost) {
  const auto check = []<class T>(T lowest) {
    constexpr std::size_t count = 2000;
    const std::vector<T> xs = random_values(count, lowest, T(0.99), 1);
    const std::vector<T> ys = random_values(count, T(1.01), T(9), 2);
    const kiln::Array<std::array<T, bounds.size()>> out(count);
    launch(
        kiln::threads(count),
        [=](auto x, auto y) {
          out[kiln::global_id()] = evaluate(x[kiln::global_id()], y[kiln::global_id()]);
        },
        kiln::Array(xs), kiln::Array(ys));

    std::array<T, bounds.size()> worst{};
    for (std::size_t i = 0; const auto& actual : out.to_vector()) {
      const auto expected = evaluate(xs[i], ys[i]);
      for (std::size_t f = 0; f < bounds.size(); ++f)
        if (const T error = ulps_between(actual[f], expected[f]); std::isnan(error) || error > worst[f])
          worst[f] = error;
      ++i;
    }
    for (std::size_t f = 0; f < bounds.size(); ++f)
      EXPECT_LE(worst[f], bounds[f].second) << bounds[f].first << " in " << kiln::type_name<T>();
  };
  check(0.01F);
  check(0.01);
}

TEST_P(Conformance, DenormalsAndNansSurvive) {
  const kiln::Array<float> out(3);
  launch(
      kiln::threads(1),
      [=](float smallest, float zero) {
        out[0] = smallest / 4;
        out[1] = zero / zero; // NOLINT(misc-redundant-expression)
        out[2] = -1 / zero;
      },
      std::numeric_limits<float>::min(), 0.F);
  EXPECT_THAT(out.to_vector(), ElementsAre(std::numeric_limits<float>::min() / 4, testing::IsNan(),
                                           -std::numeric_limits<float>::infinity()));
}

TEST_P(Conformance, ComplexArithmeticHasTheHostsInfinities) {
  using Complex = std::complex<double>;
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const std::vector<Complex> values{
      {3, 4}, {-0.5, 2}, {1e300, 1e300}, {0, 0}, {infinity, 1}, {infinity, std::nan("")}, {std::nan(""), 1}};
  const kiln::Array in(values);
  const kiln::Array<std::array<Complex, 3>> out(values.size() * values.size());
  const auto combine = [](Complex a, Complex b) {
    return std::array<Complex, 3>{a * b, a / b, {std::abs(a), std::arg(b)}};
  };
  launch(kiln::threads(values.size(), values.size()), [=] {
    out[(kiln::global_id(1) * in.size()) + kiln::global_id(0)] =
        combine(in[kiln::global_id(1)], in[kiln::global_id(0)]);
  });

  for (std::size_t i = 0; const auto& actual : out.to_vector()) {
    const auto expected = combine(values[i / values.size()], values[i % values.size()]);
    for (std::size_t k = 0; k < 3; ++k)
      if (std::isfinite(std::abs(expected[k])))
        EXPECT_LE(std::abs(actual[k] - expected[k]), 1e-14 * std::abs(expected[k])) << i << ' ' << k;
      else
        EXPECT_THAT(std::abs(actual[k]), testing::NanSensitiveDoubleEq(std::abs(expected[k])))
            << i << ' ' << k;
    ++i;
  }
}

template <class T> std::array<std::complex<T>, 18> complex_functions(std::complex<T> z) {
  return {std::exp(z),   std::log(z),   std::sqrt(z),
          std::proj(z),  std::sinh(z),  std::cosh(z),
          std::tanh(z),  std::sin(z),   std::cos(z),
          std::tan(z),   std::asin(z),  std::acos(z),
          std::atan(z),  std::asinh(z), std::acosh(z),
          std::atanh(z), std::log10(z), std::pow(std::complex<T>(2, 1), z / (1 + std::abs(z)))};
}

TEST_P(Conformance, ComplexFunctionsAreWithinSixteenUlpsOfTheHost) {
  const auto check = []<class T>(T large) {
    constexpr T infinity = std::numeric_limits<T>::infinity();
    const std::array<T, 14> parts{0,       -T(0), 1,   -1,    T(0.3), T(-1.7),  T(1.001),
                                  T(1e-9), 12,    -50, large, -large, infinity, -infinity};
    std::vector<std::complex<T>> inputs;
    for (const T re : parts)
      for (const T im : parts)
        inputs.emplace_back(re, im);
    const auto results = on_device([](std::complex<T> z) { return complex_functions(z); }, inputs);
    for (std::size_t i = 0; i < inputs.size(); ++i)
      for (std::size_t f = 0; const std::complex<T> expected : complex_functions(inputs[i])) {
        const std::complex<T> actual = results[i][f];
        const bool is_close = std::isfinite(std::abs(expected))
                                  ? std::abs(actual - expected) <=
                                        (16 * std::numeric_limits<T>::epsilon() * std::abs(expected)) +
                                            std::numeric_limits<T>::min()
                                  : std::isnan(std::abs(actual)) == std::isnan(std::abs(expected)) &&
                                        !std::isfinite(std::abs(actual));
        EXPECT_TRUE(is_close) << "function " << f << " of " << inputs[i] << " is " << actual << ", not "
                              << expected;
        ++f;
      }
  };
  check(1e30F);
  check(1e200);
}

TEST_P(Conformance, SpecialFunctions) {
  SKIP_ON_OPENCL("recursion");
  expect_near_host(
      [](double x) {
        return std::array{std::beta(x, 2 * x),          std::cyl_bessel_j(1.5, 5 * x),
                          std::cyl_bessel_k(2., x),     std::cyl_bessel_i(1., x),
                          std::cyl_neumann(1., x),      std::sph_bessel(2, x),
                          std::sph_neumann(1, x),       std::legendre(5, x),
                          std::assoc_legendre(4, 2, x), std::sph_legendre(3, 1, x),
                          std::hermite(4, x),           std::laguerre(3, x),
                          std::assoc_laguerre(3, 1, x), std::expint(x),
                          std::comp_ellint_1(x),        std::comp_ellint_2(x),
                          std::comp_ellint_3(x, 0.2),   std::ellint_1(x, 1.),
                          std::ellint_2(x, 1.),         std::ellint_3(x, 0.2, 1.),
                          std::riemann_zeta(x + 2)};
      },
      random_values(32, 0.1, 0.9), 1e-11);
}

TEST_P(Conformance, FastMathStaysClose) {
  const kiln::Array<float> out(1);
  kiln::function([=](float x) { out[0] = std::sqrt(x) / std::pow(x, 3.F); }, kiln::types<float>,
                 {.fast_math = true})(kiln::threads(1), 4.F);
  EXPECT_THAT(out.to_vector(), ElementsAre(testing::FloatNear(1.F / 32, 1e-6F)));
}

} // namespace
} // namespace test

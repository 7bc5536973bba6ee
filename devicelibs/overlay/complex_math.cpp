// The functions of <complex>. The inverse ones follow Kahan's "Branch Cuts for Complex Elementary Functions".
#include "complex.hpp"

#include <numbers>

using overlay::Complex;
using overlay::infinity;

namespace {

template <class T> constexpr T largest = std::numeric_limits<T>::max();
template <class T> constexpr T half_pi = std::numbers::pi_v<T> / 2;
/// A little below where exp overflows.
template <class T> constexpr T large_exponent =
    (std::numeric_limits<T>::max_exponent - 2) * std::numbers::ln2_v<T>;

/// A zero stays one, even times an infinity or a NaN.
template <class T> T product(T a, T b) {
  return (a == 0 || b == 0) ? std::copysign(T(0), a) * std::copysign(T(1), b) : a * b;
}

/// exp(x) * factor, which may be finite where exp(x) is not.
template <class T> T exp_times(T x, T factor) {
  if (x < large_exponent<T>)
    return product(std::exp(x), factor);
  const T root = std::exp(x / 2);
  return product(product(root, factor), root);
}

template <class T> Complex<T> exp(Complex<T> z) {
  if (z.re != -infinity<T> && !std::isfinite(z.im))
    return {z.re == infinity<T> ? z.re : z.im - z.im, z.im - z.im};
  return {exp_times(z.re, std::cos(z.im)), exp_times(z.re, std::sin(z.im))};
}

template <class T> Complex<T> log(Complex<T> z) {
  const T angle = std::atan2(z.im, z.re);
  const T big = std::fmax(std::fabs(z.re), std::fabs(z.im));
  const T small = std::fmin(std::fabs(z.re), std::fabs(z.im));
  if (z.is_finite() && big > T(0.5) && big < 2)
    return {std::log1p(((big - 1) * (big + 1)) + (small * small)) / 2, angle};
  if (big > largest<T> / 2)
    return {std::log(std::hypot(z.re / 2, z.im / 2)) + std::numbers::ln2_v<T>, angle};
  return {std::log(std::hypot(z.re, z.im)), angle};
}

template <class T> Complex<T> sqrt(Complex<T> z) {
  if (std::isinf(z.im))
    return {infinity<T>, z.im};
  if (z.re == 0 && z.im == 0)
    return {0, z.im};
  const T big = std::fmax(std::fabs(z.re), std::fabs(z.im));
  T scale = big > largest<T> / 4 ? T(0.5) : T(1);
  if (big < std::numeric_limits<T>::min() * 2)
    scale = T(0x1p32);
  const Complex<T> scaled = z.scaled(scale * scale);
  const T root = std::sqrt((std::fabs(scaled.re) + std::hypot(scaled.re, scaled.im)) / 2) / scale;
  const T other = std::fabs(z.im) / (2 * root);
  return z.re < 0 ? Complex<T>{other, std::copysign(root, z.im)}
                  : Complex<T>{root, std::copysign(other, z.im)};
}

/// {sinh(x) * a, cosh(x) * b}
template <class T> Complex<T> hyperbolic(T x, T a, T b) {
  if (std::fabs(x) > large_exponent<T>)
    return {exp_times(std::fabs(x), std::copysign(T(0.5), x) * a), exp_times(std::fabs(x), b / 2)};
  return {product(std::sinh(x), a), product(std::cosh(x), b)};
}

template <class T> Complex<T> sinh(Complex<T> z) {
  if (std::isinf(z.re) && !std::isfinite(z.im))
    return {infinity<T>, z.im - z.im};
  return hyperbolic(z.re, std::cos(z.im), std::sin(z.im));
}

template <class T> Complex<T> cosh(Complex<T> z) {
  if (std::isinf(z.re) && !std::isfinite(z.im))
    return {infinity<T>, z.im - z.im};
  const Complex<T> swapped = hyperbolic(z.re, std::sin(z.im), std::cos(z.im));
  return {swapped.im, swapped.re};
}

template <class T> Complex<T> tanh(Complex<T> z) {
  if (std::fabs(z.re) > large_exponent<T> / 4)
    return {std::isinf(z.re) || std::isfinite(z.im) ? std::copysign(T(1), z.re) : z.im - z.im,
            exp_times(-2 * std::fabs(z.re), 4 * std::sin(z.im) * std::cos(z.im))};
  const T sine = std::sinh(z.re);
  const T cosine = std::cos(z.im);
  const T inverse = 1 / ((sine * sine) + (cosine * cosine));
  return {product(sine * std::cosh(z.re), inverse), product(std::sin(z.im) * cosine, inverse)};
}

template <class T> Complex<T> asin(Complex<T> z) {
  if (z.is_infinite())
    return {std::atan2(z.re, std::fabs(z.im)), std::copysign(infinity<T>, z.im)};
  const Complex<T> below = sqrt<T>({1 - z.re, -z.im});
  const Complex<T> above = sqrt<T>({1 + z.re, z.im});
  return {z.re == 0 ? z.re : std::atan2(z.re, below.times(above).re),
          std::asinh(below.conjugate().times(above).im)};
}

template <class T> Complex<T> acos(Complex<T> z) {
  if (z.is_infinite())
    return {std::atan2(std::fabs(z.im), z.re), std::copysign(infinity<T>, -z.im)};
  const Complex<T> below = sqrt<T>({1 - z.re, -z.im});
  const Complex<T> above = sqrt<T>({1 + z.re, z.im});
  return {z.re == 0 ? half_pi<T> : 2 * std::atan2(below.re, above.re),
          std::asinh(above.conjugate().times(below).im)};
}

template <class T> Complex<T> acosh(Complex<T> z) {
  const Complex<T> turned = acos(z);
  return {std::fabs(turned.im), std::copysign(turned.re, z.im)};
}

template <class T> Complex<T> atanh(Complex<T> z) {
  const T size = std::hypot(z.re, z.im);
  if (size > 1 / std::numeric_limits<T>::epsilon())
    return {z.is_infinite() ? std::copysign(T(0), z.re) : z.re / size / size,
            std::isnan(z.im) ? z.im : std::copysign(half_pi<T>, z.im)};
  const T x = std::fabs(z.re);
  const T to_pole = std::hypot(1 - x, z.im);
  const T real = to_pole < T(0.5) ? (std::log(std::hypot(1 + x, z.im)) - std::log(to_pole)) / 2
                                  : std::log1p(4 * x / (to_pole * to_pole)) / 4;
  return {x == 0 ? z.re : std::copysign(real, z.re),
          std::atan2(2 * z.im, ((1 - x) * (1 + x)) - (z.im * z.im)) / 2};
}

template <class T> Complex<T> proj(Complex<T> z) {
  return z.is_infinite() ? Complex<T>{infinity<T>, std::copysign(T(0), z.im)} : z;
}

template <class T> Complex<T> times_i(Complex<T> z) { return {-z.im, z.re}; }
template <class T> Complex<T> over_i(Complex<T> z) { return {z.im, -z.re}; }

} // namespace

template struct overlay::Complex<float>;
template struct overlay::Complex<double>;

#define KILN_COMPLEX(name, result)                                                                           \
  extern "C" Complex<float> c##name##f(Complex<float> z) { return result; }                                  \
  extern "C" Complex<double> c##name(Complex<double> z) { return result; }

KILN_COMPLEX(exp, exp(z))
KILN_COMPLEX(log, log(z))
KILN_COMPLEX(sqrt, sqrt(z))
KILN_COMPLEX(proj, proj(z))
KILN_COMPLEX(sinh, sinh(z))
KILN_COMPLEX(cosh, cosh(z))
KILN_COMPLEX(tanh, tanh(z))
KILN_COMPLEX(sin, over_i(sinh(times_i(z))))
KILN_COMPLEX(cos, cosh(times_i(z)))
KILN_COMPLEX(tan, over_i(tanh(times_i(z))))
KILN_COMPLEX(asin, asin(z))
KILN_COMPLEX(acos, acos(z))
KILN_COMPLEX(atan, over_i(atanh(times_i(z))))
KILN_COMPLEX(asinh, over_i(asin(times_i(z))))
KILN_COMPLEX(acosh, acosh(z))
KILN_COMPLEX(atanh, atanh(z))

extern "C" Complex<float> cpowf(Complex<float> z, Complex<float> power) { return exp(power.times(log(z))); }
extern "C" Complex<double> cpow(Complex<double> z, Complex<double> power) { return exp(power.times(log(z))); }

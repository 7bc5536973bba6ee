// The compiler's helpers for complex products and quotients, with the infinities of C's Annex G.
#include "complex.hpp"

using overlay::Complex;
using overlay::infinity;

namespace {

template <class T> Complex<T> multiply(Complex<T> a, Complex<T> b) {
  const Complex<T> product = a.times(b);
  const bool overflows = std::isinf(a.re * b.re) || std::isinf(a.im * b.im) || std::isinf(a.re * b.im) ||
                         std::isinf(a.im * b.re);
  if (product.is_lost() && (a.is_infinite() || b.is_infinite() || overflows))
    return a.direction().times(b.direction()).scaled(infinity<T>);
  return product;
}

/// Smith's method: dividing by the larger part first keeps the denominator from overflowing.
template <class T> Complex<T> divide(Complex<T> a, Complex<T> b) {
  const bool real_is_larger = std::fabs(b.re) >= std::fabs(b.im);
  const Complex<T> unit = real_is_larger ? Complex<T>{1, b.im / b.re} : Complex<T>{b.re / b.im, 1};
  const T denominator = (b.re * unit.re) + (b.im * unit.im);
  const Complex<T> numerator = a.times(unit.conjugate());
  const Complex<T> quotient{numerator.re / denominator, numerator.im / denominator};
  if (!quotient.is_lost())
    return quotient;
  if (b.re == 0 && b.im == 0)
    return a.scaled(std::copysign(infinity<T>, b.re));
  if (a.is_infinite() && b.is_finite())
    return a.direction().times(b.conjugate()).scaled(infinity<T>);
  if (b.is_infinite() && a.is_finite())
    return a.times(b.direction().conjugate()).scaled(0);
  return quotient;
}

} // namespace

template struct overlay::Complex<float>;
template struct overlay::Complex<double>;

extern "C" {
Complex<float> __mulsc3(float a, float b, float c, float d) { return multiply<float>({a, b}, {c, d}); }
Complex<double> __muldc3(double a, double b, double c, double d) { return multiply<double>({a, b}, {c, d}); }
Complex<float> __divsc3(float a, float b, float c, float d) { return divide<float>({a, b}, {c, d}); }
Complex<double> __divdc3(double a, double b, double c, double d) { return divide<double>({a, b}, {c, d}); }

float cabsf(Complex<float> z) { return std::hypot(z.re, z.im); }
double cabs(Complex<double> z) { return std::hypot(z.re, z.im); }
float cargf(Complex<float> z) { return std::atan2(z.im, z.re); }
double carg(Complex<double> z) { return std::atan2(z.im, z.re); }
}

// The parts of <cmath> that the vendors' libraries lack, or define unlike C's.
#include <algorithm>
#include <cmath>

// Named by symbol, since the system's headers have declared them already.
#define KILN_MATH(Result, name, ...)                                                                         \
  Result overlay_##name(__VA_ARGS__) __asm__(#name);                                                         \
  Result overlay_##name(__VA_ARGS__)

KILN_MATH(long, lroundf, float x) { return static_cast<long>(std::round(x)); }
KILN_MATH(long, lround, double x) { return static_cast<long>(std::round(x)); }
KILN_MATH(long long, llroundf, float x) { return static_cast<long long>(std::round(x)); }
KILN_MATH(long long, llround, double x) { return static_cast<long long>(std::round(x)); }
KILN_MATH(long, lrintf, float x) { return static_cast<long>(std::rint(x)); }
KILN_MATH(long, lrint, double x) { return static_cast<long>(std::rint(x)); }
KILN_MATH(long long, llrintf, float x) { return static_cast<long long>(std::rint(x)); }
KILN_MATH(long long, llrint, double x) { return static_cast<long long>(std::rint(x)); }

namespace {
/// Any exponent past this overflows or underflows a double alike.
int clamped_exponent(long exponent) {
  constexpr long limit = 100000;
  return static_cast<int>(std::clamp(exponent, -limit, limit));
}
} // namespace

KILN_MATH(float, scalblnf, float x, long exponent) { return std::scalbn(x, clamped_exponent(exponent)); }
KILN_MATH(double, scalbln, double x, long exponent) { return std::scalbn(x, clamped_exponent(exponent)); }

KILN_MATH(void, sincosf, float x, float* sine, float* cosine) {
  *sine = std::sin(x);
  *cosine = std::cos(x);
}
KILN_MATH(void, sincos, double x, double* sine, double* cosine) {
  *sine = std::sin(x);
  *cosine = std::cos(x);
}

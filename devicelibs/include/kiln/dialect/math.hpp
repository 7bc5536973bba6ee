// The C functions are declared as glibc declares them, and the overloads are templates, which give way to
// those of <cmath>. So a source may include that too.
#pragma once

#include <kiln/dialect/language.hpp>

#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define HUGE_VALF __builtin_huge_valf()
#define HUGE_VAL __builtin_huge_val()

namespace kiln::dialect {

template <class T>
concept Float = __is_same(T, float);
template <class T>
concept Real = __is_floating_point(T);

} // namespace kiln::dialect

// In `parameters`, T is float or double.
#define KILN_LIBM(Result, name, parameters, arguments)                                                       \
  extern "C" Result(double) name(parameters(double)) noexcept;                                               \
  extern "C" Result(float) name##f(parameters(float)) noexcept;                                              \
  template <kiln::dialect::Float T> KILN_INLINE Result(T) name(parameters(T)) { return name##f arguments; }
#define KILN_SAME(T) T
#define KILN_INT(T) int
#define KILN_LONG(T) long
#define KILN_LONG_LONG(T) long long
#define KILN_VOID(T) void
#define KILN_ONE(T) T x
#define KILN_TWO(T) T x, T y
#define KILN_THREE(T) T x, T y, T z
#define KILN_AND_INT(T) T x, int y
#define KILN_AND_LONG(T) T x, long y
#define KILN_AND_INT_OUT(T) T x, int *y
#define KILN_AND_OUT(T) T x, T *y
#define KILN_AND_TWO_OUT(T) T x, T *y, T *z
#define KILN_TWO_AND_INT_OUT(T) T x, T y, int *z
#define KILN_UNARY(name) KILN_LIBM(KILN_SAME, name, KILN_ONE, (x))
#define KILN_BINARY(name) KILN_LIBM(KILN_SAME, name, KILN_TWO, (x, y))

// clang-format off
KILN_UNARY(acos) KILN_UNARY(acosh) KILN_UNARY(asin) KILN_UNARY(asinh) KILN_UNARY(atan) KILN_UNARY(atanh)
KILN_UNARY(cbrt) KILN_UNARY(ceil) KILN_UNARY(cos) KILN_UNARY(cosh) KILN_UNARY(erf) KILN_UNARY(erfc)
KILN_UNARY(exp) KILN_UNARY(exp10) KILN_UNARY(exp2) KILN_UNARY(expm1) KILN_UNARY(fabs) KILN_UNARY(floor)
KILN_UNARY(j0) KILN_UNARY(j1) KILN_UNARY(lgamma) KILN_UNARY(log) KILN_UNARY(log10) KILN_UNARY(log1p)
KILN_UNARY(log2) KILN_UNARY(logb) KILN_UNARY(nearbyint) KILN_UNARY(rint) KILN_UNARY(round) KILN_UNARY(sin)
KILN_UNARY(sinh) KILN_UNARY(sqrt) KILN_UNARY(tan) KILN_UNARY(tanh) KILN_UNARY(tgamma) KILN_UNARY(trunc)
KILN_UNARY(y0) KILN_UNARY(y1) KILN_BINARY(atan2) KILN_BINARY(copysign) KILN_BINARY(fdim) KILN_BINARY(fmax)
KILN_BINARY(fmin) KILN_BINARY(fmod) KILN_BINARY(hypot) KILN_BINARY(nextafter) KILN_BINARY(pow)
KILN_BINARY(remainder)
    // clang-format on
    KILN_LIBM(KILN_SAME, fma, KILN_THREE, (x, y, z)) KILN_LIBM(KILN_SAME, ldexp, KILN_AND_INT, (x, y))
        KILN_LIBM(KILN_SAME, scalbn, KILN_AND_INT, (x, y))
            KILN_LIBM(KILN_SAME, scalbln, KILN_AND_LONG, (x, y))
                KILN_LIBM(KILN_SAME, frexp, KILN_AND_INT_OUT, (x, y))
                    KILN_LIBM(KILN_SAME, modf, KILN_AND_OUT, (x, y))
                        KILN_LIBM(KILN_SAME, remquo, KILN_TWO_AND_INT_OUT, (x, y, z))
                            KILN_LIBM(KILN_VOID, sincos, KILN_AND_TWO_OUT, (x, y, z))
                                KILN_LIBM(KILN_INT, ilogb, KILN_ONE, (x))
                                    KILN_LIBM(KILN_LONG, lrint, KILN_ONE, (x))
                                        KILN_LIBM(KILN_LONG, lround, KILN_ONE, (x))
                                            KILN_LIBM(KILN_LONG_LONG, llrint, KILN_ONE, (x))
                                                KILN_LIBM(KILN_LONG_LONG, llround, KILN_ONE, (x))

                                                    template <kiln::dialect::Float T, class Integer>
  requires __is_same
(Integer, int) KILN_INLINE T pow(T x, Integer y) {
  return powf(x, static_cast<T>(y));
}

template <class T>
  requires(kiln::dialect::Real<T> || __is_same(T, long) || __is_same(T, long long))
KILN_INLINE T abs(T x) {
  return __builtin_elementwise_abs(x);
}

/// Source that sees C++20 leaves out its own.
template <kiln::dialect::Real T> KILN_INLINE T lerp(T a, T b, T t) { return a + (t * (b - a)); }

template <kiln::dialect::Real T> KILN_INLINE bool isnan(T x) { return __builtin_isnan(x); }
template <kiln::dialect::Real T> KILN_INLINE bool isinf(T x) { return __builtin_isinf(x); }
template <kiln::dialect::Real T> KILN_INLINE bool isfinite(T x) { return __builtin_isfinite(x); }
template <kiln::dialect::Real T> KILN_INLINE bool signbit(T x) { return __builtin_signbit(x); }

#define KILN_MIN_MAX(Result, A, B)                                                                           \
  KILN_INLINE Result min(A a, B b) { return fmin(static_cast<Result>(a), static_cast<Result>(b)); }          \
  KILN_INLINE Result max(A a, B b) { return fmax(static_cast<Result>(a), static_cast<Result>(b)); }
KILN_MIN_MAX(float, float, float)
KILN_MIN_MAX(double, double, double)
KILN_MIN_MAX(double, float, double)
KILN_MIN_MAX(double, double, float)
#undef KILN_MIN_MAX

// What CUDA adds to C's.
namespace kiln::dialect {

template <class T> KILN_INLINE T rsqrt(T x) {
  if constexpr (Float<T>)
    if (target_is("nvidia"))
      return intrinsic<float>("llvm.nvvm.rsqrt.approx.f", x);
  return 1 / ::sqrt(x);
}

/// The sine of x + quarters / 2 half turns. Taking whole quarter turns off first is exact.
template <class T> inline T sine_of_turns(T x, int quarters) {
  const T turn = x - (2 * ::rint(x / 2));
  const T nearest = ::rint(2 * turn);
  const T angle = (turn - (nearest / 2)) * static_cast<T>(3.14159265358979323846);
  const int quadrant = (__builtin_isnan(turn) ? 0 : static_cast<int>(nearest)) + quarters;
  const T magnitude = (quadrant & 1) != 0 ? ::cos(angle) : ::sin(angle);
  return (quadrant & 2) != 0 ? 0 - magnitude : magnitude;
}

template <class T> KILN_INLINE T sinpi(T x) { return x == 0 ? x : sine_of_turns(x, 0); }
template <class T> KILN_INLINE T cospi(T x) { return sine_of_turns(x, 1); }
template <class T> KILN_INLINE void sincospi(T x, T* sine, T* cosine) {
  *sine = sinpi(x);
  *cosine = cospi(x);
}
template <class T> KILN_INLINE T rcbrt(T x) { return 1 / ::cbrt(x); }
template <class T> KILN_INLINE T rhypot(T x, T y) { return 1 / ::hypot(x, y); }
template <class T> KILN_INLINE T norm3d(T x, T y, T z) { return ::hypot(::hypot(x, y), z); }
template <class T> KILN_INLINE T rnorm3d(T x, T y, T z) { return 1 / norm3d(x, y, z); }
template <class T> KILN_INLINE T normcdf(T x) {
  return ::erfc(x * static_cast<T>(-0.70710678118654752440)) / 2;
}

} // namespace kiln::dialect

#define KILN_EXTRA(Result, name, parameters, arguments)                                                      \
  extern "C" KILN_INLINE Result(double) name(parameters(double)) noexcept {                                  \
    return kiln::dialect::name arguments;                                                                    \
  }                                                                                                          \
  extern "C" KILN_INLINE Result(float) name##f(parameters(float)) noexcept {                                 \
    return kiln::dialect::name arguments;                                                                    \
  }                                                                                                          \
  template <kiln::dialect::Float T> KILN_INLINE Result(T) name(parameters(T)) { return name##f arguments; }

KILN_EXTRA(KILN_SAME, rsqrt, KILN_ONE, (x))
KILN_EXTRA(KILN_SAME, rcbrt, KILN_ONE, (x))
KILN_EXTRA(KILN_SAME, sinpi, KILN_ONE, (x))
KILN_EXTRA(KILN_SAME, cospi, KILN_ONE, (x))
KILN_EXTRA(KILN_VOID, sincospi, KILN_AND_TWO_OUT, (x, y, z))
KILN_EXTRA(KILN_SAME, normcdf, KILN_ONE, (x))
KILN_EXTRA(KILN_SAME, rhypot, KILN_TWO, (x, y))
KILN_EXTRA(KILN_SAME, norm3d, KILN_THREE, (x, y, z))
KILN_EXTRA(KILN_SAME, rnorm3d, KILN_THREE, (x, y, z))

// The approximations are the hardware's on NVIDIA, and the exact functions elsewhere.
#define KILN_APPROXIMATE(name, on_nvidia)                                                                    \
  extern "C" KILN_INLINE float __##name(float x) noexcept {                                                  \
    return kiln::target_is("nvidia") ? (on_nvidia) : name(x);                                                \
  }

KILN_APPROXIMATE(sinf, kiln::intrinsic<float>("llvm.nvvm.sin.approx.f", x))
KILN_APPROXIMATE(cosf, kiln::intrinsic<float>("llvm.nvvm.cos.approx.f", x))
KILN_APPROXIMATE(tanf, __sinf(x) / __cosf(x))
KILN_APPROXIMATE(exp2f, kiln::intrinsic<float>("llvm.nvvm.ex2.approx.f32", x))
KILN_APPROXIMATE(expf, __exp2f(x * 1.44269504F))
KILN_APPROXIMATE(exp10f, __exp2f(x * 3.32192809F))
KILN_APPROXIMATE(log2f, kiln::intrinsic<float>("llvm.nvvm.lg2.approx.f", x))
KILN_APPROXIMATE(logf, __log2f(x) * 0.693147181F)
KILN_APPROXIMATE(log10f, __log2f(x) * 0.301029996F)
#undef KILN_APPROXIMATE

extern "C" KILN_INLINE float __tanhf(float x) noexcept { return tanhf(x); }
extern "C" KILN_INLINE float __powf(float x, float y) noexcept {
  return kiln::target_is("nvidia") ? __exp2f(y * __log2f(x)) : powf(x, y);
}
extern "C" KILN_INLINE void __sincosf(float x, float* sine, float* cosine) noexcept {
  *sine = __sinf(x);
  *cosine = __cosf(x);
}
KILN_INLINE float __fdividef(float x, float y) {
  return kiln::target_is("nvidia") ? kiln::intrinsic<float>("llvm.nvvm.div.approx.f", x, y) : x / y;
}
KILN_INLINE float fdividef(float x, float y) { return x / y; }
KILN_INLINE float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }

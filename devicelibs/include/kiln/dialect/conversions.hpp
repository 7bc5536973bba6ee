// Conversions and arithmetic that name their rounding, and casts that keep the bits.
#pragma once

#include <kiln/dialect/math.hpp>

namespace kiln::dialect {

/// For a value with no fraction. It saturates, and a NaN gives zero.
template <class Integer, class T> KILN_INLINE Integer to_integer(T value) {
  constexpr bool is_signed = __is_signed(Integer);
  constexpr auto highest = static_cast<Integer>(~0ULL >> (64 - (8 * sizeof(Integer)) + is_signed));
  constexpr Integer lowest = is_signed ? -highest - 1 : 0;
  if (value >= static_cast<T>(highest))
    return highest;
  if (value > static_cast<T>(lowest))
    return static_cast<Integer>(value);
  return __builtin_isnan(value) ? 0 : lowest;
}

template <class T> KILN_INLINE T directed() {
  kiln_unsupported("floating-point results can be rounded only to the nearest, and not with _rz, _ru or _rd");
  return {};
}

} // namespace kiln::dialect

#define KILN_ROUNDED(Result, name, parameters, result)                                                       \
  KILN_INLINE Result name##_rn parameters { _Pragma("clang fp contract(off)") return result; }               \
  template <class... Operands> KILN_INLINE Result name##_rz(Operands...) {                                   \
    return kiln::dialect::directed<Result>();                                                                \
  }                                                                                                          \
  template <class... Operands> KILN_INLINE Result name##_ru(Operands...) {                                   \
    return kiln::dialect::directed<Result>();                                                                \
  }                                                                                                          \
  template <class... Operands> KILN_INLINE Result name##_rd(Operands...) {                                   \
    return kiln::dialect::directed<Result>();                                                                \
  }

#define KILN_ARITHMETIC(letter, T)                                                                           \
  KILN_ROUNDED(T, __##letter##add, (T x, T y), x + y)                                                        \
  KILN_ROUNDED(T, __##letter##sub, (T x, T y), x - y)                                                        \
  KILN_ROUNDED(T, __##letter##mul, (T x, T y), (x * y))                                                      \
  KILN_ROUNDED(T, __##letter##div, (T x, T y), x / y)                                                        \
  KILN_ROUNDED(T, __##letter##rcp, (T x), 1 / x)                                                             \
  KILN_ROUNDED(T, __##letter##sqrt, (T x), sqrt(x))

KILN_ARITHMETIC(f, float)
KILN_ARITHMETIC(d, double)
KILN_ROUNDED(float, __fmaf, (float x, float y, float z), fmaf(x, y, z))
KILN_ROUNDED(double, __fma, (double x, double y, double z), fma(x, y, z))
KILN_ROUNDED(float, __frsqrt, (float x), static_cast<float>(1 / sqrt(static_cast<double>(x))))
KILN_ROUNDED(float, __double2float, (double x), static_cast<float>(x))
#undef KILN_ARITHMETIC

/// `Wide` holds any `T` exactly.
#define KILN_CONVERSIONS(name, T, Wide, integer, Integer)                                                    \
  KILN_ROUNDED(T, __##integer##2##name, (Integer x), static_cast<T>(x))                                      \
  KILN_INLINE Integer __##name##2##integer##_rn(T x) {                                                       \
    return kiln::dialect::to_integer<Integer>(rint(static_cast<Wide>(x)));                                   \
  }                                                                                                          \
  KILN_INLINE Integer __##name##2##integer##_rz(T x) {                                                       \
    return kiln::dialect::to_integer<Integer>(trunc(static_cast<Wide>(x)));                                  \
  }                                                                                                          \
  KILN_INLINE Integer __##name##2##integer##_ru(T x) {                                                       \
    return kiln::dialect::to_integer<Integer>(ceil(static_cast<Wide>(x)));                                   \
  }                                                                                                          \
  KILN_INLINE Integer __##name##2##integer##_rd(T x) {                                                       \
    return kiln::dialect::to_integer<Integer>(floor(static_cast<Wide>(x)));                                  \
  }
#define KILN_INTEGER_CONVERSIONS(name, T, Wide)                                                              \
  KILN_CONVERSIONS(name, T, Wide, int, int)                                                                  \
  KILN_CONVERSIONS(name, T, Wide, uint, unsigned)                                                            \
  KILN_CONVERSIONS(name, T, Wide, ll, long long)                                                             \
  KILN_CONVERSIONS(name, T, Wide, ull, unsigned long long)

KILN_INTEGER_CONVERSIONS(float, float, float)
KILN_INTEGER_CONVERSIONS(double, double, double)

#define KILN_SAME_BITS(name, T, integer, Integer)                                                            \
  KILN_INLINE Integer __##name##_as_##integer(T x) { return __builtin_bit_cast(Integer, x); }                \
  KILN_INLINE T __##integer##_as_##name(Integer x) { return __builtin_bit_cast(T, x); }

KILN_SAME_BITS(float, float, int, int)
KILN_SAME_BITS(float, float, uint, unsigned)
KILN_SAME_BITS(double, double, longlong, long long)

KILN_INLINE int __double2hiint(double x) { return static_cast<int>(__double_as_longlong(x) >> 32); }
KILN_INLINE int __double2loint(double x) { return static_cast<int>(__double_as_longlong(x)); }
KILN_INLINE double __hiloint2double(int high, int low) {
  return __longlong_as_double((static_cast<long long>(high) << 32) | static_cast<unsigned>(low));
}

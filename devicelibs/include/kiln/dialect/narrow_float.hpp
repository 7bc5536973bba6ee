// What __half and __nv_bfloat16 have in common, alone and in pairs. A sum, product or quotient is computed as
// a float, which has so many more bits that rounding twice changes nothing.
#pragma once

#include <kiln/dialect/conversions.hpp>
#include <kiln/dialect/vectors.hpp>

namespace kiln::dialect {

struct RawBits {
  unsigned short x;
};

/// Holds bits, so that a device without such a type can still move one.
template <class Value> struct Narrow {
  using Scalar = Narrow;
  unsigned short bits;

  Narrow() = default;
  KILN_INLINE constexpr Narrow(RawBits raw) : bits(raw.x) {}
  template <class T>
    requires __is_arithmetic
  (T) KILN_INLINE constexpr Narrow(T value)
      : bits(__builtin_bit_cast(unsigned short, static_cast<Value>(value))) {}
  KILN_INLINE constexpr operator float() const { return static_cast<float>(__builtin_bit_cast(Value, bits)); }
  KILN_INLINE constexpr operator RawBits() const { return {bits}; }

  KILN_INLINE static Narrow add_atomically(Narrow* address, Narrow value, Scope scope) {
    return atomic_add(reinterpret_cast<Value*>(address), __builtin_bit_cast(Value, value.bits), scope);
  }
};

template <class Value> struct alignas(4) NarrowPair {
  using Scalar = Narrow<Value>;
  Scalar x, y;

  NarrowPair() = default;
  KILN_INLINE constexpr NarrowPair(Scalar low, Scalar high) : x(low), y(high) {}

  /// Each half is atomic by itself, as in CUDA.
  KILN_INLINE static NarrowPair add_atomically(NarrowPair* address, NarrowPair value, Scope scope) {
    return {Scalar::add_atomically(&address->x, value.x, scope),
            Scalar::add_atomically(&address->y, value.y, scope)};
  }
};

template <class T>
concept NarrowScalar = __is_same(T, typename T::Scalar) && requires(T value) { value.bits; };
template <class T>
concept NarrowOrPair = NarrowScalar<typename T::Scalar>;

template <class Operation, NarrowOrPair T, class... Rest> KILN_INLINE T each_half(Operation operation,
                                                                                  T first, Rest... rest) {
  if constexpr (NarrowScalar<T>)
    return operation(static_cast<float>(first), static_cast<float>(rest)...);
  else
    return {each_half(operation, first.x, rest.x...), each_half(operation, first.y, rest.y...)};
}

#define KILN_OPERATOR(op)                                                                                    \
  template <NarrowOrPair T> KILN_INLINE T operator op(T a, T b) {                                            \
    return each_half([](float x, float y) { return x op y; }, a, b);                                         \
  }                                                                                                          \
  template <NarrowOrPair T> KILN_INLINE T& operator op## = (T & a, detail::Operand<T> b) {                   \
    return a = a op b;                                                                                       \
  }
KILN_OPERATOR(+)
KILN_OPERATOR(-)
KILN_OPERATOR(*)
KILN_OPERATOR(/)
#undef KILN_OPERATOR

template <NarrowOrPair T> KILN_INLINE T operator-(T a) {
  return each_half([](float x) { return -x; }, a);
}
template <class Value> KILN_INLINE bool operator==(NarrowPair<Value> a, NarrowPair<Value> b) {
  return a.x == b.x && a.y == b.y;
}

/// Rounding a sum to a float and then again could be wrong, so an inexact one keeps an odd last bit.
KILN_INLINE float fma_for_rounding(float x, float y, float z) {
#pragma clang fp contract(off)
  const float product = x * y;
  const float sum = product + z;
  const float part = sum - product;
  const float error = (product - (sum - part)) + (z - part);
  const auto bits = __builtin_bit_cast(unsigned, sum);
  if (!__builtin_isfinite(sum) || error == 0 || (bits & 1) != 0)
    return sum;
  return __builtin_bit_cast(float, (error > 0) == (sum > 0) ? bits + 1 : bits - 1);
}

template <NarrowOrPair T> KILN_INLINE T fused(T a, T b, T c) {
  if constexpr (!NarrowScalar<T>) {
    return {fused(a.x, b.x, c.x), fused(a.y, b.y, c.y)};
  } else {
    if constexpr (__is_same(T, Narrow<half>))
      if (target_is("gpu"))
        return __builtin_elementwise_fma(__builtin_bit_cast(half, a), __builtin_bit_cast(half, b),
                                         __builtin_bit_cast(half, c));
    return fma_for_rounding(a, b, c);
  }
}

} // namespace kiln::dialect

#define KILN_UNARY_OF(name, result)                                                                          \
  template <kiln::dialect::NarrowOrPair T> KILN_INLINE T name(T a) {                                         \
    return kiln::dialect::each_half([](float x) { return result; }, a);                                      \
  }
#define KILN_BINARY_OF(name, result)                                                                         \
  template <kiln::dialect::NarrowOrPair T> KILN_INLINE T name(T a, kiln::detail::Operand<T> b) {             \
    return kiln::dialect::each_half([](float x, float y) { return result; }, a, b);                          \
  }
#define KILN_NARROW_MATH(name, result) KILN_UNARY_OF(h##name, result) KILN_UNARY_OF(h2##name, result)
#define KILN_ALONE_AND_PAIRED(name, suffix, result)                                                          \
  KILN_BINARY_OF(__h##name##suffix, result);                                                                 \
  KILN_BINARY_OF(__h##name##2##suffix, result)
#define KILN_NARROW_ARITHMETIC(name, result)                                                                 \
  KILN_ALONE_AND_PAIRED(name, , result);                                                                     \
  KILN_ALONE_AND_PAIRED(name, _rn, result);                                                                  \
  KILN_ALONE_AND_PAIRED(name, _sat, __saturatef(result))
#define KILN_NARROW_COMPARISON(name, result)                                                                 \
  template <kiln::dialect::NarrowScalar T> KILN_INLINE bool __h##name(T a, kiln::detail::Operand<T> b) {     \
    const float x = a;                                                                                       \
    const float y = b;                                                                                       \
    return result;                                                                                           \
  }                                                                                                          \
  KILN_BINARY_OF(__h##name##2, static_cast<float>(result))                                                   \
  template <kiln::dialect::NarrowOrPair T> KILN_INLINE bool __hb##name##2(T a, T b) {                        \
    return __h##name(a.x, b.x) && __h##name(a.y, b.y);                                                       \
  }

// clang-format off
KILN_NARROW_MATH(sqrt, sqrtf(x)) KILN_NARROW_MATH(rsqrt, rsqrtf(x)) KILN_NARROW_MATH(rcp, 1 / x)
KILN_NARROW_MATH(exp, expf(x)) KILN_NARROW_MATH(exp2, exp2f(x)) KILN_NARROW_MATH(exp10, exp10f(x))
KILN_NARROW_MATH(log, logf(x)) KILN_NARROW_MATH(log2, log2f(x)) KILN_NARROW_MATH(log10, log10f(x))
KILN_NARROW_MATH(sin, sinf(x)) KILN_NARROW_MATH(cos, cosf(x)) KILN_NARROW_MATH(tanh, tanhf(x))
KILN_NARROW_MATH(ceil, ceilf(x)) KILN_NARROW_MATH(floor, floorf(x)) KILN_NARROW_MATH(rint, rintf(x))
KILN_NARROW_MATH(trunc, truncf(x))
KILN_UNARY_OF(__hneg, -x) KILN_UNARY_OF(__hneg2, -x) KILN_UNARY_OF(__habs, fabsf(x)) KILN_UNARY_OF(__habs2, fabsf(x))
KILN_NARROW_ARITHMETIC(add, x + y) KILN_NARROW_ARITHMETIC(sub, x - y) KILN_NARROW_ARITHMETIC(mul, x * y)
KILN_BINARY_OF(__hdiv, x / y) KILN_BINARY_OF(__h2div, x / y)
KILN_BINARY_OF(__hmin, fminf(x, y)) KILN_BINARY_OF(__hmin2, fminf(x, y))
KILN_BINARY_OF(__hmax, fmaxf(x, y)) KILN_BINARY_OF(__hmax2, fmaxf(x, y))
KILN_NARROW_COMPARISON(eq, x == y) KILN_NARROW_COMPARISON(ne, __builtin_islessgreater(x, y))
KILN_NARROW_COMPARISON(lt, x < y) KILN_NARROW_COMPARISON(le, x <= y)
KILN_NARROW_COMPARISON(gt, x > y) KILN_NARROW_COMPARISON(ge, x >= y) KILN_NARROW_COMPARISON(neu, x != y)
    // clang-format on

    template <kiln::dialect::NarrowOrPair T> KILN_INLINE T
    __hfma(T a, kiln::detail::Operand<T> b, kiln::detail::Operand<T> c) {
  return fused(a, b, c);
}
template <kiln::dialect::NarrowOrPair T> KILN_INLINE T __hfma2(T a, T b, T c) { return fused(a, b, c); }
template <kiln::dialect::NarrowScalar T> KILN_INLINE bool __hisnan(T a) {
  return isnan(static_cast<float>(a));
}
template <kiln::dialect::NarrowScalar T> KILN_INLINE int __hisinf(T a) {
  return __builtin_isinf_sign(static_cast<float>(a));
}
template <kiln::dialect::NarrowOrPair T> KILN_INLINE float __low2float(T pair) { return pair.x; }
template <kiln::dialect::NarrowOrPair T> KILN_INLINE float __high2float(T pair) { return pair.y; }
template <kiln::dialect::NarrowOrPair T> KILN_INLINE T __lowhigh2highlow(T pair) { return {pair.y, pair.x}; }

/// The conversions, whose names have the type's in them.
#define KILN_NARROW_CONVERSIONS(name, T, Pair)                                                               \
  KILN_INTEGER_CONVERSIONS(name, T, float)                                                                   \
  KILN_CONVERSIONS(name, T, float, short, short)                                                             \
  KILN_CONVERSIONS(name, T, float, ushort, unsigned short)                                                   \
  KILN_SAME_BITS(name, T, short, short)                                                                      \
  KILN_SAME_BITS(name, T, ushort, unsigned short)                                                            \
  KILN_ROUNDED(T, __float2##name, (float x), x)                                                              \
  KILN_INLINE T __float2##name(float x) { return x; }                                                        \
  KILN_INLINE T __double2##name(double x) { return x; }                                                      \
  KILN_INLINE float __##name##2float(T x) { return x; }                                                      \
  KILN_INLINE T __low2##name(Pair pair) { return pair.x; }                                                   \
  KILN_INLINE T __high2##name(Pair pair) { return pair.y; }                                                  \
  KILN_INLINE Pair make_##name##2(T x, T y) { return {x, y}; }                                               \
  KILN_INLINE Pair __halves2##name##2(T x, T y) { return {x, y}; }                                           \
  KILN_INLINE Pair __##name##2##name##2(T x) { return {x, x}; }                                              \
  KILN_INLINE Pair __low2##name##2(Pair pair) { return {pair.x, pair.x}; }                                   \
  KILN_INLINE Pair __high2##name##2(Pair pair) { return {pair.y, pair.y}; }                                  \
  KILN_INLINE Pair __lows2##name##2(Pair a, Pair b) { return {a.x, b.x}; }                                   \
  KILN_INLINE Pair __highs2##name##2(Pair a, Pair b) { return {a.y, b.y}; }                                  \
  KILN_INLINE Pair __float2##name##2_rn(float x) { return {x, x}; }                                          \
  KILN_INLINE Pair __floats2##name##2_rn(float x, float y) { return {x, y}; }                                \
  KILN_INLINE Pair __float22##name##2_rn(float2 pair) { return {pair.x, pair.y}; }                           \
  KILN_INLINE float2 __##name##22float2(Pair pair) { return {pair.x, pair.y}; }

#pragma once

#include <kiln/dialect/language.hpp>

#define KILN_VECTORS(name, T)                                                                                \
  struct name##1 { T x; };                                                                                   \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                                                         \
  struct name##3 { T x, y, z; };                                                                             \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };                              \
  KILN_INLINE constexpr name##1 make_##name##1(T x) { return {x}; }                                          \
  KILN_INLINE constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }                                  \
  KILN_INLINE constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                          \
  KILN_INLINE constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

KILN_VECTORS(char, signed char)
KILN_VECTORS(uchar, unsigned char)
KILN_VECTORS(short, short)
KILN_VECTORS(ushort, unsigned short)
KILN_VECTORS(int, int)
KILN_VECTORS(uint, unsigned)
KILN_VECTORS(long, long)
KILN_VECTORS(ulong, unsigned long)
KILN_VECTORS(longlong, long long)
KILN_VECTORS(ulonglong, unsigned long long)
KILN_VECTORS(float, float)
KILN_VECTORS(double, double)
#undef KILN_VECTORS

struct dim3 {
  unsigned x, y, z;
  KILN_INLINE constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
      : x(width), y(height), z(depth) {}
  KILN_INLINE constexpr dim3(uint3 sizes) : x(sizes.x), y(sizes.y), z(sizes.z) {}
  KILN_INLINE constexpr operator uint3() const { return {x, y, z}; }
};

// HIP's vectors have arithmetic. CUDA's do not, and its users define their own.
#ifdef __HIP__
namespace kiln::dialect {

template <class V, class... Vectors> constexpr bool is_one_of = (__is_same(V, Vectors) || ...);
#define KILN_SIZES(name) name##1, name##2, name##3, name##4
template <class V>
concept Vector =
    is_one_of<V, KILN_SIZES(char), KILN_SIZES(uchar), KILN_SIZES(short), KILN_SIZES(ushort), KILN_SIZES(int),
              KILN_SIZES(uint), KILN_SIZES(long), KILN_SIZES(ulong), KILN_SIZES(longlong),
              KILN_SIZES(ulonglong), KILN_SIZES(float), KILN_SIZES(double)>;
#undef KILN_SIZES

template <Vector V, class Action> KILN_INLINE void each(V& a, const V& b, Action action) {
  action(a.x, b.x);
  if constexpr (requires { a.y; })
    action(a.y, b.y);
  if constexpr (requires { a.z; })
    action(a.z, b.z);
  if constexpr (requires { a.w; })
    action(a.w, b.w);
}

template <Vector V> KILN_INLINE V splat(decltype(V::x) value) {
  V vector{};
  each(vector, vector, [value](auto& element, auto) { element = value; });
  return vector;
}

} // namespace kiln::dialect

#define KILN_VECTOR_OPERATOR(op)                                                                             \
  template <kiln::dialect::Vector V> KILN_INLINE V& operator op## = (V & a, const V& b) {                    \
    kiln::dialect::each(a, b, [](auto& x, auto y) { x op## = y; });                                          \
    return a;                                                                                                \
  }                                                                                                          \
  template <kiln::dialect::Vector V> KILN_INLINE V& operator op## = (V & a, decltype(V::x) b) {              \
    return a op## = kiln::dialect::splat<V>(b);                                                              \
  }                                                                                                          \
  template <kiln::dialect::Vector V> KILN_INLINE V operator op(V a, const V& b) { return a op## = b; }       \
  template <kiln::dialect::Vector V> KILN_INLINE V operator op(V a, decltype(V::x) b) { return a op## = b; } \
  template <kiln::dialect::Vector V> KILN_INLINE V operator op(decltype(V::x) a, const V& b) {               \
    return kiln::dialect::splat<V>(a) op b;                                                                  \
  }

KILN_VECTOR_OPERATOR(+)
KILN_VECTOR_OPERATOR(-)
KILN_VECTOR_OPERATOR(*)
KILN_VECTOR_OPERATOR(/)
KILN_VECTOR_OPERATOR(%)
KILN_VECTOR_OPERATOR(&)
KILN_VECTOR_OPERATOR(|)
KILN_VECTOR_OPERATOR(^)
#undef KILN_VECTOR_OPERATOR

template <kiln::dialect::Vector V> KILN_INLINE V operator-(V a) {
  kiln::dialect::each(a, a, [](auto& x, auto y) { x = -y; });
  return a;
}

template <kiln::dialect::Vector V> KILN_INLINE bool operator==(V a, const V& b) {
  bool is_equal = true;
  kiln::dialect::each(a, b, [&](auto x, auto y) { is_equal &= x == y; });
  return is_equal;
}
#endif

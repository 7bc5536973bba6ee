#pragma once

#include <kiln/dialect/vectors.hpp>

extern "C" {
int abs(int x) noexcept;
long labs(long x) noexcept;
long long llabs(long long x) noexcept;
}

#define KILN_MIN_MAX(prefix, Result, A, B)                                                                   \
  KILN_INLINE constexpr Result prefix##min(A a, B b) {                                                       \
    return static_cast<Result>(a) < static_cast<Result>(b) ? a : b;                                          \
  }                                                                                                          \
  KILN_INLINE constexpr Result prefix##max(A a, B b) {                                                       \
    return static_cast<Result>(a) > static_cast<Result>(b) ? a : b;                                          \
  }
#define KILN_BOTH_SIGNS(T)                                                                                   \
  KILN_MIN_MAX(, T, T, T)                                                                                    \
  KILN_MIN_MAX(, unsigned T, unsigned T, unsigned T)                                                         \
  KILN_MIN_MAX(, unsigned T, T, unsigned T)                                                                  \
  KILN_MIN_MAX(, unsigned T, unsigned T, T)

KILN_BOTH_SIGNS(int)
KILN_BOTH_SIGNS(long)
KILN_BOTH_SIGNS(long long)
KILN_MIN_MAX(u, unsigned, unsigned, unsigned)
KILN_MIN_MAX(ll, long long, long long, long long)
KILN_MIN_MAX(ull, unsigned long long, unsigned long long, unsigned long long)
#undef KILN_BOTH_SIGNS
#undef KILN_MIN_MAX

KILN_INLINE int __popc(unsigned x) { return __builtin_popcount(x); }
KILN_INLINE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
KILN_INLINE int __clz(unsigned x) { return __builtin_clzg(x, 32); }
KILN_INLINE int __clzll(unsigned long long x) { return __builtin_clzg(x, 64); }
KILN_INLINE int __ffs(int x) { return __builtin_ffs(x); }
KILN_INLINE int __ffsll(long long x) { return __builtin_ffsll(x); }
KILN_INLINE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
KILN_INLINE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }

KILN_INLINE unsigned __umul24(unsigned x, unsigned y) { return (x & 0xFFFFFF) * (y & 0xFFFFFF); }
KILN_INLINE int __mul24(int x, int y) {
  return static_cast<int>(static_cast<long>(x << 8 >> 8) * (y << 8 >> 8));
}
KILN_INLINE unsigned __umulhi(unsigned x, unsigned y) { return (static_cast<ulong>(x) * y) >> 32; }
KILN_INLINE int __mulhi(int x, int y) { return static_cast<int>((static_cast<long>(x) * y) >> 32); }

KILN_INLINE unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  if (!kiln::target_is("opencl"))
    return (static_cast<__uint128_t>(x) * y) >> 64;
  constexpr unsigned long long low = 0xFFFFFFFF;
  const unsigned long long first = ((x >> 32) * (y & low)) + (((x & low) * (y & low)) >> 32);
  const unsigned long long second = ((x & low) * (y >> 32)) + (first & low);
  return ((x >> 32) * (y >> 32)) + (first >> 32) + (second >> 32);
}

KILN_INLINE long long __mul64hi(long long x, long long y) {
  return static_cast<long long>(__umul64hi(x, y) - (x < 0 ? y : 0) - (y < 0 ? x : 0));
}

KILN_INLINE int __hadd(int x, int y) { return static_cast<int>((static_cast<long>(x) + y) >> 1); }
KILN_INLINE int __rhadd(int x, int y) { return static_cast<int>((static_cast<long>(x) + y + 1) >> 1); }
KILN_INLINE unsigned __uhadd(unsigned x, unsigned y) { return (static_cast<ulong>(x) + y) >> 1; }
KILN_INLINE unsigned __urhadd(unsigned x, unsigned y) { return (static_cast<ulong>(x) + y + 1) >> 1; }
KILN_INLINE unsigned __usad(unsigned x, unsigned y, unsigned z) { return max(x, y) - min(x, y) + z; }
KILN_INLINE unsigned __sad(int x, int y, unsigned z) {
  return static_cast<unsigned>(max(x, y)) - min(x, y) + z;
}

KILN_INLINE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return ((static_cast<ulong>(high) << 32) | low) >> min(shift, 32U);
}
KILN_INLINE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, 32 - min(shift, 32U));
}
KILN_INLINE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, shift & 31);
}
KILN_INLINE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_lc(low, high, shift & 31);
}

KILN_INLINE unsigned __byte_perm(unsigned x, unsigned y, unsigned selector) {
  if (kiln::target_is("nvidia"))
    return kiln::intrinsic<unsigned>("llvm.nvvm.prmt", x, y, selector & 0x7777);
  const ulong bytes = (static_cast<ulong>(y) << 32) | x;
  unsigned result = 0;
  for (unsigned place = 0; place < 4; ++place)
    result |= (bytes >> (8 * ((selector >> (4 * place)) & 7)) & 0xFF) << (8 * place);
  return result;
}

#define KILN_DOT(T, Bytes)                                                                                   \
  KILN_INLINE T __dp4a(Bytes a, Bytes b, T c) {                                                              \
    return static_cast<T>(static_cast<unsigned>(c) + (a.x * b.x) + (a.y * b.y) + (a.z * b.z) + (a.w * b.w)); \
  }                                                                                                          \
  KILN_INLINE T __dp4a(T a, T b, T c) {                                                                      \
    return __dp4a(__builtin_bit_cast(Bytes, a), __builtin_bit_cast(Bytes, b), c);                            \
  }
KILN_DOT(int, char4)
KILN_DOT(unsigned, uchar4)
#undef KILN_DOT

// Each treats a word as four bytes or two halves. The result for each part is cut to its width.
namespace kiln::dialect {

template <class Part, class Operation> KILN_INLINE unsigned each_part(unsigned x, unsigned y,
                                                                      Operation operation) {
  constexpr unsigned bits = 8 * sizeof(Part);
  unsigned result = 0;
#pragma unroll
  for (unsigned shift = 0; shift < 32; shift += bits)
    result |= (operation(static_cast<Part>(x >> shift), static_cast<Part>(y >> shift)) & ((1U << bits) - 1))
              << shift;
  return result;
}

template <class Part> KILN_INLINE int saturated(int value) {
  constexpr int lowest = static_cast<Part>(-1) < 0 ? -(1 << ((8 * sizeof(Part)) - 1)) : 0;
  return ::min(::max(value, lowest), lowest + (1 << (8 * sizeof(Part))) - 1);
}

} // namespace kiln::dialect

#define KILN_PACKED_OF(name, Part, result)                                                                   \
  template <class P = Part> KILN_INLINE unsigned name(unsigned x, unsigned y) {                              \
    return kiln::dialect::each_part<P>(x, y, [](int a, int b) -> unsigned { return result; });               \
  }
#define KILN_PACKED(name, sign, result)                                                                      \
  KILN_PACKED_OF(__v##name##4, sign char, result) KILN_PACKED_OF(__v##name##2, sign short, result)
#define KILN_PACKED_SIGNS(name, result)                                                                      \
  KILN_PACKED(name##s, signed, result) KILN_PACKED(name##u, unsigned, result)

KILN_PACKED(add, unsigned, a + b)
KILN_PACKED(sub, unsigned, a - b)
KILN_PACKED(addss, signed, kiln::dialect::saturated<P>(a + b))
KILN_PACKED(addus, unsigned, kiln::dialect::saturated<P>(a + b))
KILN_PACKED(subss, signed, kiln::dialect::saturated<P>(a - b))
KILN_PACKED(subus, unsigned, kiln::dialect::saturated<P>(a - b))
KILN_PACKED(cmpeq, unsigned, -(a == b))
KILN_PACKED(cmpne, unsigned, -(a != b))
KILN_PACKED_SIGNS(cmplt, -(a < b))
KILN_PACKED_SIGNS(cmple, -(a <= b))
KILN_PACKED_SIGNS(cmpgt, -(a > b))
KILN_PACKED_SIGNS(cmpge, -(a >= b))
KILN_PACKED_SIGNS(min, min(a, b))
KILN_PACKED_SIGNS(max, max(a, b))
KILN_PACKED_SIGNS(absdiff, abs(a - b))
#undef KILN_PACKED_SIGNS
#undef KILN_PACKED
#undef KILN_PACKED_OF

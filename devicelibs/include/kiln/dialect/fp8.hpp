// <cuda_fp8.h>: the two formats of eight bits. They convert, and have no arithmetic.
#pragma once

#include <kiln/dialect/bfloat16.hpp>
#include <kiln/dialect/half.hpp>

using __nv_fp8_storage_t = unsigned char;
enum __nv_saturation_t : unsigned char { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t : unsigned char { __NV_E4M3, __NV_E5M2 };

KILN_INLINE __nv_fp8_storage_t __nv_cvt_double_to_fp8(double value, __nv_saturation_t saturation,
                                                      __nv_fp8_interpretation_t format) {
  const bool is_e4m3 = format == __NV_E4M3;
  const int fraction_bits = is_e4m3 ? 3 : 2;
  const int least_exponent = is_e4m3 ? -6 : -14;
  const unsigned largest = is_e4m3 ? 0x7E : 0x7B;
  const auto bits = __builtin_bit_cast(unsigned long, value);
  const unsigned sign = bits >> 63 << 7;
  if (__builtin_isnan(value))
    return is_e4m3 ? 0x7F : 0x7E | (bits >> 51 & 1);
  const int own_exponent = static_cast<int>(bits >> 52 & 0x7FF) - 1023;
  const int exponent = min(max(own_exponent, least_exponent), 16);
  const double steps =
      __builtin_rint(__builtin_fmin(__builtin_ldexp(__builtin_fabs(value), fraction_bits - exponent), 16));
  const unsigned code = ((exponent - least_exponent) << fraction_bits) + static_cast<unsigned>(steps);
  if (code <= largest || saturation == __NV_SATFINITE)
    return sign | min(code, largest);
  return sign | (largest + 1);
}

KILN_INLINE __nv_fp8_storage_t __nv_cvt_float_to_fp8(float value, __nv_saturation_t saturation,
                                                     __nv_fp8_interpretation_t format) {
  return __nv_cvt_double_to_fp8(value, saturation, format);
}

KILN_INLINE __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t code, __nv_fp8_interpretation_t format) {
  constexpr __half_raw not_a_number{0x7FFF};
  const unsigned magnitude = code & 0x7F;
  if (format == __NV_E5M2)
    return magnitude > 0x7C ? not_a_number : __half_raw{static_cast<unsigned short>(code << 8)};
  // As a half, the same bits are short of the exponent's bias.
  const __half small = __half_raw{static_cast<unsigned short>(((code & 0x80) << 8) | (magnitude << 7))};
  return magnitude == 0x7F ? not_a_number : __half_raw(__half(static_cast<float>(small) * 256));
}

namespace kiln::dialect {

template <__nv_fp8_interpretation_t Format> struct Fp8 {
  __nv_fp8_storage_t __x;

  Fp8() = default;
  template <class T>
    requires(__is_arithmetic(T) || NarrowScalar<T>)
  KILN_INLINE explicit Fp8(T value) : __x(__nv_cvt_double_to_fp8(value, __NV_SATFINITE, Format)) {}
  template <class T>
    requires(__is_floating_point(T) || NarrowScalar<T>)
  KILN_INLINE explicit operator T() const {
    return static_cast<float>(__half(__nv_cvt_fp8_to_halfraw(__x, Format)));
  }
};

} // namespace kiln::dialect

using __nv_fp8_e4m3 = kiln::dialect::Fp8<__NV_E4M3>;
using __nv_fp8_e5m2 = kiln::dialect::Fp8<__NV_E5M2>;

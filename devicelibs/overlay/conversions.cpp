// Conversions that a code generator would leave to a library.
#include <bit>
#include <cmath>
#include <cstdint>

namespace {

using Wide = unsigned __int128;
constexpr Wide sign_bit = Wide{1} << 127U;

/// Keeps the top 64 bits, with the lowest set if any below them is, so that they round as the whole would.
template <class T> T from_unsigned(Wide value) {
  const int shift = 64 - std::countl_zero(static_cast<std::uint64_t>(value >> 64U));
  const auto top = static_cast<std::uint64_t>(value >> shift);
  return static_cast<T>(top | static_cast<std::uint64_t>(Wide{top} << shift != value)) *
         std::bit_cast<float>(static_cast<std::uint32_t>(127 + shift) << 23U);
}

template <class T> T from_wide(Wide value, bool is_signed) {
  return is_signed && (value & sign_bit) != 0 ? -from_unsigned<T>(-value) : from_unsigned<T>(value);
}

/// Rounds to nearest even, and keeps a NaN one.
std::uint16_t bfloat_bits(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return std::isnan(value) ? (bits >> 16U) | 0x40U : (bits + 0x7FFFU + ((bits >> 16U) & 1U)) >> 16U;
}

} // namespace

extern "C" {

// By address, since the host's ABI may split an __int128 in two.
float kiln_wide_to_float(const Wide* value, bool is_signed) { return from_wide<float>(*value, is_signed); }
double kiln_wide_to_double(const Wide* value, bool is_signed) { return from_wide<double>(*value, is_signed); }

void kiln_double_to_wide(double value, Wide* result) {
  const double magnitude = std::fabs(value);
  const auto high = static_cast<std::uint64_t>(magnitude * 0x1p-64);
  const Wide whole =
      (Wide{high} << 64U) | static_cast<std::uint64_t>(magnitude - (static_cast<double>(high) * 0x1p64));
  *result = value < 0 ? -whole : whole;
}

// For the CPU: libgcc has these only from version 13.
__bf16 __truncsfbf2(float value) { return std::bit_cast<__bf16>(bfloat_bits(value)); }

__bf16 __truncdfbf2(double value) {
  // Rounding to an odd float first cannot tip the second rounding.
  const auto nearest = static_cast<float>(value);
  auto bits = std::bit_cast<std::uint32_t>(nearest);
  if (nearest != value && !std::isnan(value))
    bits = (std::fabs(nearest) > std::fabs(value) ? bits - 1 : bits) | 1U;
  return __truncsfbf2(std::bit_cast<float>(bits));
}
}

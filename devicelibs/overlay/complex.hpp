#pragma once

#include <cmath>
#include <limits>

namespace overlay {

/// Passed and returned as the _Complex type that callers expect.
template <class T> struct Complex {
  T re;
  T im;

  [[nodiscard]] bool is_infinite() const { return std::isinf(re) || std::isinf(im); }
  [[nodiscard]] bool is_finite() const { return std::isfinite(re) && std::isfinite(im); }
  [[nodiscard]] bool is_lost() const { return std::isnan(re) && std::isnan(im); }
  [[nodiscard]] Complex conjugate() const { return {re, -im}; }
  [[nodiscard]] Complex scaled(T factor) const { return {re * factor, im * factor}; }
  [[nodiscard]] Complex times(Complex other) const {
    return {(re * other.re) - (im * other.im), (re * other.im) + (im * other.re)};
  }

  /// The same direction without infinities and NaNs, from which a product's direction can be had.
  [[nodiscard]] Complex direction() const {
    const auto part = [this](T value) {
      if (is_infinite())
        return std::copysign(std::isinf(value) ? T(1) : T(0), value);
      return std::isnan(value) ? std::copysign(T(0), value) : value;
    };
    return {part(re), part(im)};
  }
};

template <class T> constexpr T infinity = std::numeric_limits<T>::infinity();

} // namespace overlay

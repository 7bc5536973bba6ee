// <cuda/cmath>: rounding to a multiple.
#pragma once

#include <kiln/dialect/language.hpp>

namespace cuda {

template <class T, class U> KILN_INLINE constexpr auto ceil_div(T value, U step) {
  return (value / step) + (value % step != 0 ? 1 : 0);
}
template <class T, class U> KILN_INLINE constexpr auto round_up(T value, U step) {
  return ceil_div(value, step) * step;
}
template <class T, class U> KILN_INLINE constexpr auto round_down(T value, U step) {
  return value / step * step;
}

} // namespace cuda

#pragma once

#include <kiln/primitives.hpp>

namespace kiln {

/// What `kiln::constant` returns. As an argument it arrives as a plain `T`.
template <class T> struct CompiledIn {
  T value;

  KILN_INLINE operator const T&() const { return value; }
  KILN_INLINE const T& operator*() const { return value; }
  KILN_INLINE const T* operator->() const { return __builtin_addressof(value); }
};

/// As an argument or a capture, at any depth, has the kernel compiled for this very value.
template <class T> KILN_INLINE CompiledIn<T> constant(T value) {
  static_assert(sizeof(T) <= 4096, "kiln::constant takes at most 4096 bytes");
#ifdef __clang__
  static_assert(__is_trivially_destructible(T), "kiln::constant takes numbers and structs of them");
#endif
  return {value};
}

} // namespace kiln

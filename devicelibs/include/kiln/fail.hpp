#pragma once

#include <kiln/primitives.hpp>

// NOLINTBEGIN(modernize-avoid-c-arrays): <array> would slow every compile
namespace kiln {
namespace detail {

template <class T> constexpr char kind_letter() {
  if constexpr (__is_enum(T))
    return kind_letter<__underlying_type(T)>();
  else if constexpr (__is_same(T, bool))
    return 'u';
  else if constexpr (static_cast<T>(0.5) > T{})
    return 'f';
  else
    return static_cast<T>(-1) < T{} ? 'i' : 'u';
}

template <class T> KILN_INLINE size_t failure_bits(T value) {
  if constexpr (kind_letter<T>() == 'f')
    return __builtin_bit_cast(size_t, static_cast<double>(value));
  else
    return static_cast<size_t>(value);
}

template <class... Values> inline constexpr char failure_kinds[] = {'c', kind_letter<Values>()..., '\0'};

} // namespace detail

/// Stops this thread, and makes the stream's next wait throw a `KernelError` with `code` and the numbers.
template <class... Values> [[noreturn]] KILN_INLINE void fail(int code, Values... values) {
  static_assert(sizeof...(values) <= 4, "kiln::fail takes at most four values");
  kiln_fail("", nullptr, detail::failure_kinds<Values...>, static_cast<size_t>(code),
            detail::failure_bits(values)...);
}

/// The same with a string literal in place of a code.
template <size_t N, class... Values> [[noreturn]] KILN_INLINE void fail(const char (&message)[N],
                                                                        Values... values) {
  static_assert(sizeof...(values) <= 4, "kiln::fail takes at most four values");
  kiln_fail(message, nullptr, detail::failure_kinds<Values...> + 1, detail::failure_bits(values)...);
}

} // namespace kiln
// NOLINTEND(modernize-avoid-c-arrays)

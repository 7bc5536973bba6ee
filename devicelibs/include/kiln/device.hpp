// The kernel side of Kiln. Dimensions are 0, 1 and 2 for x, y and z.
#pragma once

#include <kiln/atomic.hpp>
#include <kiln/block.hpp>
#include <kiln/constant.hpp>
#include <kiln/fail.hpp>
#include <kiln/global.hpp>
#include <kiln/hostcall.hpp>
#include <kiln/native.hpp>
#include <kiln/primitives.hpp>
#include <kiln/span.hpp>
#include <kiln/tuning.hpp>
#include <kiln/view.hpp>
#include <kiln/wave.hpp>

namespace kiln {

#ifdef __clang__
using half = _Float16;
using bfloat16 = __bf16;
#endif

/// This thread's index in the whole launch.
KILN_INLINE size_t global_id(unsigned dimension = 0) { return kiln_global_id(dimension); }

namespace detail {

/// A device function is compiled as a kernel with this before its arguments.
template <class T> struct ResultSlot {
  T* address;
};

template <class Functor, class T, class... Args>
KILN_INLINE void store_result(Functor& functor, const ResultSlot<T>& slot, const Args&... args) {
  if constexpr (__is_same(T, void)) {
    functor(args...);
  } else {
    const T result = functor(args...);
    __builtin_memcpy(static_cast<void*>(slot.address), static_cast<const void*>(&result), sizeof result);
  }
}

template <class T> T copy_of(T value);
template <class Functor, class... Args> auto slot_for(Functor& functor, const Args&... args) {
  if constexpr (__is_same(decltype(functor(args...)), void))
    return ResultSlot<void>{};
  else
    return ResultSlot<decltype(detail::copy_of(functor(args...)))>{};
}
template <class T> T& any();
template <class Functor, class... Args> using SlotFor =
    decltype(detail::slot_for(any<Functor>(), any<Args>()...));

/// A kernel is whatever an instance of this reaches. Both front ends find it by name.
template <class Functor, class... Args> void kernel_entry(Functor& functor, const Args&... args) {
  if constexpr (requires { detail::store_result(functor, args...); }) {
    detail::store_result(functor, args...);
  } else {
    static_assert(__is_same(decltype(functor(args...)), void), "a kernel must return void");
    functor(args...);
  }
}

} // namespace detail
} // namespace kiln

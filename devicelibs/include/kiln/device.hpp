// The kernel side of Kiln. Dimensions are 0, 1 and 2 for x, y and z.
#pragma once

#include <kiln/atomic.hpp>
#include <kiln/block.hpp>
#include <kiln/fail.hpp>
#include <kiln/global.hpp>
#include <kiln/hostcall.hpp>
#include <kiln/native.hpp>
#include <kiln/primitives.hpp>
#include <kiln/span.hpp>
#include <kiln/wave.hpp>

namespace kiln {

#ifdef __clang__
using half = _Float16;
using bfloat16 = __bf16;
#endif

/// This thread's index in the whole launch.
KILN_INLINE size_t global_id(unsigned dimension = 0) { return kiln_global_id(dimension); }

namespace detail {

/// A kernel is whatever an instance of this reaches. Both front ends find it by name.
template <class Functor, class... Args> void kernel_entry(Functor& functor, const Args&... args) {
  static_assert(__is_same(decltype(functor(args...)), void), "a kernel must return void");
  functor(args...);
}

} // namespace detail
} // namespace kiln

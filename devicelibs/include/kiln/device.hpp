// The kernel side of Kiln. Dimensions are 0, 1 and 2 for x, y and z.
#pragma once

#include <kiln/atomic.hpp>
#include <kiln/primitives.hpp>
#include <kiln/span.hpp>

namespace kiln {

/// This thread's index in the whole launch.
KILN_INLINE size_t global_id(unsigned dimension = 0) { return kiln_global_id(dimension); }

// The rest need blocks, so a kernel that uses one must be launched with `kiln::grid`.

KILN_INLINE unsigned thread_id(unsigned dimension = 0) { return kiln_thread_id(dimension); }
KILN_INLINE unsigned block_id(unsigned dimension = 0) { return kiln_block_id(dimension); }
KILN_INLINE unsigned block_size(unsigned dimension = 0) { return kiln_block_size(dimension); }
/// The number of blocks.
KILN_INLINE unsigned grid_size(unsigned dimension = 0) { return kiln_grid_size(dimension); }

/// Waits for every thread of the block that has not returned, and makes their writes visible.
KILN_INLINE void barrier() { kiln_barrier(); }

/// Uninitialised memory that a block's threads share. Each call site is its own buffer.
template <class T, size_t N> KILN_INLINE Span<T> shared() {
  return {static_cast<T*>(kiln_shared(sizeof(T) * N, alignof(T))), N};
}

/// The memory that the launch asked for with `.shared(bytes)`. Every call returns the same buffer.
template <class T> KILN_INLINE Span<T> dynamic_shared() {
  return {static_cast<T*>(kiln_dynamic_shared()), kiln_dynamic_shared_bytes() / sizeof(T)};
}

namespace detail {

/// A kernel is whatever an instance of this reaches. Both front ends find it by name.
template <class Functor, class... Args> void kernel_entry(Functor& functor, const Args&... args) {
  static_assert(__is_same(decltype(functor(args...)), void), "a kernel must return void");
  functor(args...);
}

} // namespace detail
} // namespace kiln

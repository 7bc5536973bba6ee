// Blocks of threads. A kernel that uses any of this must be launched with `kiln::grid`.
#pragma once

#include <kiln/primitives.hpp>
#include <kiln/span.hpp>

namespace kiln {

KILN_INLINE unsigned thread_id(unsigned dimension = 0) { return kiln_thread_id(dimension); }
KILN_INLINE unsigned block_id(unsigned dimension = 0) { return kiln_block_id(dimension); }
KILN_INLINE unsigned block_size(unsigned dimension = 0) { return kiln_block_size(dimension); }
/// The number of blocks.
KILN_INLINE unsigned grid_size(unsigned dimension = 0) { return kiln_grid_size(dimension); }

/// The position in the block, with x varying fastest.
KILN_INLINE unsigned flat_thread_id() {
  return (((thread_id(2) * block_size(1)) + thread_id(1)) * block_size(0)) + thread_id(0);
}
KILN_INLINE unsigned flat_block_size() { return block_size(0) * block_size(1) * block_size(2); }

/// Waits for every thread of the block that has not returned, and makes their writes visible.
KILN_INLINE void barrier() { kiln_barrier(); }

/// Uninitialised memory that a block's threads share. Each call site is its own buffer.
template <class T, size_t N> KILN_INLINE Span<T> shared() {
  return {static_cast<T*>(kiln_shared(sizeof(T) * N, alignof(T), false)), N};
}

struct Zeroed {};
inline constexpr Zeroed zeroed;

/// The same, with every byte zero when the block starts.
template <class T, size_t N> KILN_INLINE Span<T> shared(Zeroed /*zeroed*/) {
  return {static_cast<T*>(kiln_shared(sizeof(T) * N, alignof(T), true)), N};
}

/// The memory that the launch asked for with `.shared(bytes)`. Every call returns the same buffer.
template <class T> KILN_INLINE Span<T> dynamic_shared() {
  return {static_cast<T*>(kiln_dynamic_shared()), kiln_dynamic_shared_bytes() / sizeof(T)};
}

} // namespace kiln

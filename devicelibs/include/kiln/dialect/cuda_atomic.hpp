// <cuda/atomic>. Every scope is served by the widest, which is the standard library's.
#pragma once

#include <atomic>

namespace cuda {

enum thread_scope : unsigned char {
  thread_scope_system,
  thread_scope_device,
  thread_scope_block,
  thread_scope_thread
};

template <class T, thread_scope = thread_scope_system> using atomic = ::std::atomic<T>;
template <class T, thread_scope = thread_scope_system> using atomic_ref = ::std::atomic_ref<T>;

// NOLINTBEGIN(misc-unused-using-decls)
using ::std::memory_order;
using ::std::memory_order_acq_rel;
using ::std::memory_order_acquire;
using ::std::memory_order_relaxed;
using ::std::memory_order_release;
using ::std::memory_order_seq_cst;
// NOLINTEND(misc-unused-using-decls)

inline void atomic_thread_fence(memory_order order, thread_scope /*scope*/ = thread_scope_system) {
  ::std::atomic_thread_fence(order);
}

} // namespace cuda

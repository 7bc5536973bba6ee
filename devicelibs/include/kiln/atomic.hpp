// Atomic operations, in kernels and in host code. Those that write return the old value.
#pragma once

#include <kiln/primitives.hpp>

namespace kiln {

/// The threads that an operation is atomic with.
enum class Scope : unsigned char { block, device, system };

enum class Order : unsigned char {
  relaxed = __ATOMIC_RELAXED,
  acquire = __ATOMIC_ACQUIRE,
  release = __ATOMIC_RELEASE,
  acq_rel = __ATOMIC_ACQ_REL,
  seq_cst = __ATOMIC_SEQ_CST
};

namespace detail {

template <class T> struct Identity {
  using type = T;
};
/// Takes no part in deduction, so `atomic_add(&some_size, 1)` converts the 1.
template <class T> using Operand = Identity<T>::type;

template <class T> KILN_INLINE T* scoped(T* address, Scope scope) {
  return static_cast<T*>(kiln_scoped(address, static_cast<int>(scope)));
}

KILN_INLINE Order without_release(Order order) {
  if (order == Order::release)
    return Order::relaxed;
  return order == Order::acq_rel ? Order::acquire : order;
}

} // namespace detail

/// Orders this thread's accesses before and after it, as the threads of `scope` see them.
KILN_INLINE void fence(Scope scope = Scope::device, Order order = Order::seq_cst) {
  kiln_fence(static_cast<int>(scope), static_cast<int>(order));
}

template <class T> KILN_INLINE T atomic_load(const T* address, Scope scope = Scope::device,
                                             Order order = Order::relaxed) {
  T value;
  __atomic_load(detail::scoped(const_cast<T*>(address), scope), &value,
                static_cast<int>(detail::without_release(order)));
  return value;
}

template <class T> KILN_INLINE void atomic_store(T* address, detail::Operand<T> value,
                                                 Scope scope = Scope::device, Order order = Order::relaxed) {
  // Clang would leave out a store whose order has an acquire.
  const bool acquires = order == Order::acquire || order == Order::acq_rel;
  __atomic_store(detail::scoped(address, scope), &value, static_cast<int>(acquires ? Order::seq_cst : order));
}

template <class T> KILN_INLINE T atomic_exchange(T* address, detail::Operand<T> value,
                                                 Scope scope = Scope::device, Order order = Order::relaxed) {
  T old;
  __atomic_exchange(detail::scoped(address, scope), &value, &old, static_cast<int>(order));
  return old;
}

/// Stores `desired` if the bits at `address` are those of `expected`.
template <class T>
KILN_INLINE T atomic_cas(T* address, detail::Operand<T> expected, detail::Operand<T> desired,
                         Scope scope = Scope::device, Order order = Order::relaxed) {
  const Order on_mismatch = detail::without_release(order);
  __atomic_compare_exchange(detail::scoped(address, scope), &expected, &desired, false,
                            static_cast<int>(order), static_cast<int>(on_mismatch));
  return expected;
}

#ifdef __clang__
#define KILN_ATOMIC_BODY(operation, result)                                                                  \
  return __atomic_fetch_##operation(detail::scoped(address, scope), value, static_cast<int>(order));
#else
// GCC has no builtin for floats, minimum or maximum.
#define KILN_ATOMIC_BODY(operation, result)                                                                  \
  for (T old{};;) {                                                                                          \
    const T seen = atomic_cas(address, old, static_cast<T>(result), scope, order);                           \
    if (__builtin_memcmp(&seen, &old, sizeof(T)) == 0)                                                       \
      return old;                                                                                            \
    old = seen;                                                                                              \
  }
#endif

#define KILN_ATOMIC(operation, result)                                                                       \
  template <class T>                                                                                         \
  KILN_INLINE T atomic_##operation(T* address, detail::Operand<T> value, Scope scope = Scope::device,        \
                                   Order order = Order::relaxed) {                                           \
    KILN_ATOMIC_BODY(operation, result)                                                                      \
  }

KILN_ATOMIC(add, (old + value))
KILN_ATOMIC(sub, (old - value))
KILN_ATOMIC(min, (value < old || old != old ? value : old))
KILN_ATOMIC(max, (value > old || old != old ? value : old))
KILN_ATOMIC(and, (old & value))
KILN_ATOMIC(or, (old | value))
KILN_ATOMIC(xor, (old ^ value))

#undef KILN_ATOMIC
#undef KILN_ATOMIC_BODY

} // namespace kiln

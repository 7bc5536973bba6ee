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

} // namespace detail

/// Stores `desired` if the bits at `address` are those of `expected`.
template <class T>
KILN_INLINE T atomic_cas(T* address, detail::Operand<T> expected, detail::Operand<T> desired,
                         Scope scope = Scope::device, Order order = Order::relaxed) {
  const Order on_mismatch = order == Order::release   ? Order::relaxed
                            : order == Order::acq_rel ? Order::acquire
                                                      : order;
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

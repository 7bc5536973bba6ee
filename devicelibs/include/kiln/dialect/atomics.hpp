// Templates, so that a source may define its own for a type that its first GPU lacked.
#pragma once

#include <kiln/dialect/language.hpp>

namespace kiln::dialect {

template <class T> KILN_INLINE T add(T* address, T value, Scope scope) {
  if constexpr (requires { T::add_atomically(address, value, scope); })
    return T::add_atomically(address, value, scope);
  else
    return atomic_add(address, value, scope);
}

KILN_INLINE unsigned increment(unsigned* address, unsigned limit, Scope scope) {
  return __atomic_fetch_uinc(detail::scoped(address, scope), limit, __ATOMIC_RELAXED);
}
KILN_INLINE unsigned decrement(unsigned* address, unsigned limit, Scope scope) {
  return __atomic_fetch_udec(detail::scoped(address, scope), limit, __ATOMIC_RELAXED);
}

} // namespace kiln::dialect

#define KILN_ATOMIC(name, function, scope)                                                                   \
  template <class T> KILN_INLINE T name(T* address, kiln::detail::Operand<T> value) {                        \
    return kiln::function(address, value, kiln::Scope::scope);                                               \
  }

#define KILN_ATOMICS(suffix, scope)                                                                          \
  KILN_ATOMIC(atomicAdd##suffix, dialect::add, scope)                                                        \
  KILN_ATOMIC(atomicSub##suffix, atomic_sub, scope)                                                          \
  KILN_ATOMIC(atomicExch##suffix, atomic_exchange, scope)                                                    \
  KILN_ATOMIC(atomicMin##suffix, atomic_min, scope)                                                          \
  KILN_ATOMIC(atomicMax##suffix, atomic_max, scope)                                                          \
  KILN_ATOMIC(atomicAnd##suffix, atomic_and, scope)                                                          \
  KILN_ATOMIC(atomicOr##suffix, atomic_or, scope)                                                            \
  KILN_ATOMIC(atomicXor##suffix, atomic_xor, scope)                                                          \
  KILN_ATOMIC(atomicInc##suffix, dialect::increment, scope)                                                  \
  KILN_ATOMIC(atomicDec##suffix, dialect::decrement, scope)                                                  \
  template <class T> KILN_INLINE T atomicCAS##suffix(T* address, kiln::detail::Operand<T> expected,          \
                                                     kiln::detail::Operand<T> desired) {                     \
    return kiln::atomic_cas(address, expected, desired, kiln::Scope::scope);                                 \
  }

KILN_ATOMICS(, device)
KILN_ATOMICS(_block, block)
KILN_ATOMICS(_system, system)
#ifdef __HIP__
KILN_ATOMIC(unsafeAtomicAdd, dialect::add, device)
#endif
#undef KILN_ATOMICS
#undef KILN_ATOMIC

// The index variables, barriers, fences, and accesses with a hint for the cache.
#pragma once

#include <kiln/dialect/vectors.hpp>

namespace kiln::dialect {

template <unsigned (*Query)(unsigned)> struct Index {
  KILN_INLINE static unsigned get_x() { return Query(0); }
  KILN_INLINE static unsigned get_y() { return Query(1); }
  KILN_INLINE static unsigned get_z() { return Query(2); }
  __declspec(property(get = get_x)) unsigned x;
  __declspec(property(get = get_y)) unsigned y;
  __declspec(property(get = get_z)) unsigned z;
  KILN_INLINE operator uint3() const { return {x, y, z}; }
  KILN_INLINE operator dim3() const { return {x, y, z}; }
};

} // namespace kiln::dialect

inline constexpr kiln::dialect::Index<kiln_thread_id> threadIdx;
inline constexpr kiln::dialect::Index<kiln_block_id> blockIdx;
inline constexpr kiln::dialect::Index<kiln_block_size> blockDim;
inline constexpr kiln::dialect::Index<kiln_grid_size> gridDim;

#ifdef __HIP__
#define hipThreadIdx_x (threadIdx.x)
#define hipThreadIdx_y (threadIdx.y)
#define hipThreadIdx_z (threadIdx.z)
#define hipBlockIdx_x (blockIdx.x)
#define hipBlockIdx_y (blockIdx.y)
#define hipBlockIdx_z (blockIdx.z)
#define hipBlockDim_x (blockDim.x)
#define hipBlockDim_y (blockDim.y)
#define hipBlockDim_z (blockDim.z)
#define hipGridDim_x (gridDim.x)
#define hipGridDim_y (gridDim.y)
#define hipGridDim_z (gridDim.z)
#endif

KILN_INLINE void __syncthreads() { kiln::barrier(); }
KILN_INLINE int __syncthreads_count(int predicate) {
  return kiln::block_reduce(static_cast<int>(predicate != 0));
}
KILN_INLINE int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
KILN_INLINE int __syncthreads_and(int predicate) { return __syncthreads_count(predicate == 0) == 0; }

KILN_INLINE void __threadfence_block() { kiln::fence(kiln::Scope::block, kiln::Order::acq_rel); }
KILN_INLINE void __threadfence() { kiln::fence(kiln::Scope::device); }
KILN_INLINE void __threadfence_system() { kiln::fence(kiln::Scope::system); }

/// It may sleep for no time at all.
KILN_INLINE void __nanosleep(unsigned nanoseconds) {
  if (kiln::target_is("nvidia"))
    kiln::intrinsic("llvm.nvvm.nanosleep", nanoseconds);
}

template <class T> KILN_INLINE T __ldg(const T* address) { return *address; }
template <class T> KILN_INLINE T __ldca(const T* address) { return *address; }
template <class T> KILN_INLINE T __ldcs(const T* address) { return *address; }
template <class T> KILN_INLINE T __ldlu(const T* address) { return *address; }

/// Kernels rely on this to see what other blocks have written.
template <class T> KILN_INLINE T __ldcv(const T* address) {
  using Word = decltype([] {
    if constexpr (alignof(T) >= 4)
      return 0U;
    else
      return static_cast<unsigned char>(0);
  }());
  struct {
    Word at[sizeof(T) / sizeof(Word)];
  } words;
  for (size_t index = 0; index < sizeof(T) / sizeof(Word); ++index)
    words.at[index] = reinterpret_cast<const volatile Word*>(address)[index];
  return __builtin_bit_cast(T, words);
}
template <class T> KILN_INLINE T __ldcg(const T* address) { return __ldcv(address); }

template <class T> KILN_INLINE void __stwb(T* address, kiln::detail::Operand<T> value) { *address = value; }
template <class T> KILN_INLINE void __stcg(T* address, kiln::detail::Operand<T> value) { *address = value; }
template <class T> KILN_INLINE void __stcs(T* address, kiln::detail::Operand<T> value) { *address = value; }
template <class T> KILN_INLINE void __stwt(T* address, kiln::detail::Operand<T> value) { *address = value; }

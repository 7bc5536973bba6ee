// The keywords, and what NVRTC declares of the C library. compiler/frontend/dialect.cpp reads the marks.
#pragma once

#include <kiln/device.hpp>

#ifdef __HIP__
#define __HIPCC__ 1
#define __HIP_DEVICE_COMPILE__ 1
#define __HIP_PLATFORM_AMD__ 1
#define HIP_DYNAMIC_SHARED(Type, name) extern __shared__ Type name[];
#else
#define __CUDACC__ 1
#define __CUDACC_VER_MAJOR__ 13
#define __CUDACC_VER_MINOR__ 0
#define __CUDA_ARCH__ 700
#define CUDA_VERSION 13000
#define CUDART_VERSION 13000
#endif

#define __global__ __attribute__((annotate("kiln.kernel")))
#define __launch_bounds__(...) __attribute__((annotate("kiln.launch_bounds", __VA_ARGS__)))
#define __constant__ __attribute__((annotate("kiln.constant")))
// Unlike static, this storage class can follow extern.
#define __shared__ __attribute__((annotate("kiln.shared"))) thread_local
#define __device__
#define __host__
#define __managed__
#define __grid_constant__
#define __forceinline__ __attribute__((always_inline)) inline
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)

namespace kiln::dialect {

template <class T> consteval size_t alignment() { return alignof(T); }
template <size_t Bytes> consteval size_t alignment() { return Bytes == 0 ? 1 : Bytes; }

} // namespace kiln::dialect

// The keyword itself cannot follow __shared__.
#define alignas(...) __align__(::kiln::dialect::alignment<__VA_ARGS__>())

// PTX's constraints do not parse for the host. As text alone it is refused only if a kernel reaches it.
#define asm(...) asm("kiln.asm " #__VA_ARGS__)
#define volatile(...) volatile("kiln.asm " #__VA_ARGS__)
#define __volatile__(...) __volatile__("kiln.asm " #__VA_ARGS__)

using size_t = kiln::size_t;
using ptrdiff_t = long;
using ushort = unsigned short;
using uint = unsigned;
using ulong = unsigned long;
using clock_t = long;

extern "C" {
/// A kernel that reaches this does not compile.
[[clang::nomerge]] void kiln_unsupported(const char* problem);

int printf(const char* __restrict format, ...);
void* malloc(size_t bytes) noexcept;
void free(void* memory) noexcept;
void* memcpy(void* __restrict to, const void* __restrict from, size_t bytes) noexcept;
void* memset(void* to, int value, size_t bytes) noexcept;
}

#define NULL __null
// A source's macros come after this header, so NDEBUG is looked at where an assertion stands.
#define KILN_TEXT(...) #__VA_ARGS__
#define KILN_EXPANDED_TEXT(...) KILN_TEXT(__VA_ARGS__)
#define assert(...)                                                                                          \
  (__builtin_strcmp(KILN_EXPANDED_TEXT(NDEBUG), "NDEBUG") != 0 || (__VA_ARGS__)                              \
       ? void()                                                                                              \
       : kiln_fail("assertion failed", #__VA_ARGS__))

[[noreturn]] KILN_INLINE void __trap() { kiln::fail("__trap was called"); }

KILN_INLINE long long clock64() {
  if (kiln::target_is("opencl"))
    kiln_unsupported("OpenCL lacks a clock");
  return kiln::intrinsic<long long>("llvm.readcyclecounter");
}
extern "C" KILN_INLINE clock_t clock() noexcept { return static_cast<unsigned>(clock64()); }

/// A template, which gives way to that of <new>.
template <class T> KILN_INLINE void* operator new(size_t /*bytes*/,
                                                  T* place) noexcept { // NOLINT(misc-new-delete-overloads)
  return const_cast<void*>(static_cast<const volatile void*>(place));
}
template <class T> KILN_INLINE void* operator new[](size_t bytes,
                                                    T* place) noexcept { // NOLINT(misc-new-delete-overloads)
  return operator new(bytes, place);
}

// Each kernel is written once, and this makes it CUDA, HIP or Kiln, so both sides run the same algorithm.
#if defined(__CUDACC__) || defined(__HIP__)

#define KERNEL extern "C" __global__
#define HELPER __device__
#define GLOBAL_ID(axis, dimension) static_cast<int>(blockIdx.axis * blockDim.axis + threadIdx.axis)
#define THREAD_ID(axis, dimension) static_cast<int>(threadIdx.axis)
#define SHARED(Type, name, count) __shared__ Type name[count]
#define BARRIER() __syncthreads()
#define ATOMIC_ADD atomicAdd
#define MATH(function) function##f
template <class T> using View = T*;

#else

#define KERNEL inline
#define HELPER inline
#define GLOBAL_ID(axis, dimension) static_cast<int>(kiln::global_id(dimension))
#define THREAD_ID(axis, dimension) static_cast<int>(kiln::thread_id(dimension))
#define BARRIER() kiln::barrier()
#define ATOMIC_ADD kiln::atomic_add
#define MATH(function) __builtin_##function##f
#ifdef CHECKED
#define SHARED(Type, name, count) const auto name = kiln::shared<Type, count>()
template <class T> using View = kiln::Span<T>;
#else
#define SHARED(Type, name, count) auto* const name = kiln::shared<Type, count>().data()
template <class T> using View = T*;
#endif

#endif

#define GLOBAL_X GLOBAL_ID(x, 0)
#define GLOBAL_Y GLOBAL_ID(y, 1)
#define GLOBAL_Z GLOBAL_ID(z, 2)
#define THREAD_X THREAD_ID(x, 0)
#define THREAD_Y THREAD_ID(y, 1)

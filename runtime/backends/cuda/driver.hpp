// The part of CUDA's driver API that Kiln uses. It is declared here and opened at run time, so that
// building Kiln needs no toolkit and running it needs no driver.
#pragma once

#include <cstddef>

namespace kiln::backend::cuda {

using Result = int;
using Context = struct ContextObject*;
using Function = struct FunctionObject*;
using Module = struct ModuleObject*;
using Stream = struct StreamObject*;

inline constexpr Result success = 0;
inline constexpr Result out_of_memory = 2;
inline constexpr Result stub_library = 34;
inline constexpr Result no_device = 100;
inline constexpr Result invalid_ptx = 218;

// NOLINTBEGIN(performance-enum-size): the driver's enumerations are ints
enum class DeviceAttribute : int {
  max_block_x = 2,
  max_block_y = 3,
  max_block_z = 4,
  max_grid_x = 5,
  max_grid_y = 6,
  max_grid_z = 7,
  multiprocessors = 16,
  capability_major = 75,
  capability_minor = 76,
  max_shared_bytes = 97
};
enum class FunctionAttribute : int {
  max_block_threads = 0,
  static_shared_bytes = 1,
  local_bytes = 3,
  max_dynamic_shared_bytes = 8
};
enum class JitOption : int { error_log = 5, error_log_bytes = 6 };
// NOLINTEND(performance-enum-size)

inline constexpr int stack_size_limit = 0;
inline constexpr unsigned stream_non_blocking = 1;
inline constexpr unsigned host_memory_mapped = 2;

// Each function's name, the suffix of the version to use, and its parameters.
#define KILN_CUDA_FUNCTIONS(X)                                                                               \
  X(cuInit, "", unsigned)                                                                                    \
  X(cuGetErrorName, "", Result, const char**)                                                                \
  X(cuGetErrorString, "", Result, const char**)                                                              \
  X(cuDeviceGetCount, "", int*)                                                                              \
  X(cuDeviceGet, "", int*, int)                                                                              \
  X(cuDeviceGetName, "", char*, int, int)                                                                    \
  X(cuDeviceGetAttribute, "", int*, DeviceAttribute, int)                                                    \
  X(cuDeviceTotalMem, "_v2", std::size_t*, int)                                                              \
  X(cuDevicePrimaryCtxRetain, "", Context*, int)                                                             \
  X(cuCtxGetCurrent, "", Context*)                                                                           \
  X(cuCtxPushCurrent, "_v2", Context)                                                                        \
  X(cuCtxPopCurrent, "_v2", Context*)                                                                        \
  X(cuCtxGetLimit, "", std::size_t*, int)                                                                    \
  X(cuCtxSetLimit, "", int, std::size_t)                                                                     \
  X(cuLaunchHostFunc, "", Stream, void (*)(void*), void*)                                                    \
  X(cuMemAlloc, "_v2", void**, std::size_t)                                                                  \
  X(cuMemFree, "_v2", void*)                                                                                 \
  X(cuMemHostAlloc, "", void**, std::size_t, unsigned)                                                       \
  X(cuMemFreeHost, "", void*)                                                                                \
  X(cuMemcpyAsync, "", void*, const void*, std::size_t, Stream)                                              \
  X(cuMemsetD8Async, "", void*, unsigned char, std::size_t, Stream)                                          \
  X(cuStreamCreate, "", Stream*, unsigned)                                                                   \
  X(cuStreamDestroy, "_v2", Stream)                                                                          \
  X(cuStreamSynchronize, "", Stream)                                                                         \
  X(cuModuleLoadDataEx, "", Module*, const void*, unsigned, JitOption*, void**)                              \
  X(cuModuleUnload, "", Module)                                                                              \
  X(cuModuleGetFunction, "", Function*, Module, const char*)                                                 \
  X(cuFuncGetAttribute, "", int*, FunctionAttribute, Function)                                               \
  X(cuFuncSetAttribute, "", Function, FunctionAttribute, int)                                                \
  X(cuLaunchKernel, "", Function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,      \
    Stream, void**, void**)

/// Throws `DeviceError` with the call, the code and its text.
[[noreturn]] void fail(const char* call, Result result);

template <class... Parameters> struct Entry {
  const char* name = nullptr;
  Result (*unchecked)(Parameters...) = nullptr;

  void operator()(Parameters... arguments) const { check(unchecked(arguments...)); }
  void check(Result result) const {
    if (result != success)
      fail(name, result);
  }
};

struct Driver {
#define KILN_DECLARE(function, suffix, ...) Entry<__VA_ARGS__> function{#function suffix};
  KILN_CUDA_FUNCTIONS(KILN_DECLARE)
#undef KILN_DECLARE
};

/// Valid once `open_driver` has returned true.
extern Driver driver;

/// False where no driver is installed.
bool open_driver();

} // namespace kiln::backend::cuda

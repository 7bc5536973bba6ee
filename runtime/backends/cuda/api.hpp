// The part of CUDA's driver API that HIP does not share.
#pragma once

#include "gpu/driver.hpp"

#include <array>

namespace kiln::backend::cuda {

using gpu::Function;
using gpu::Result;
using gpu::Stream;
using Context = struct ContextObject*;
using Link = struct LinkObject*;

inline constexpr Result stub_library = 34;
inline constexpr int stack_size_limit = 0;
inline constexpr int input_ptx = 1;
inline constexpr unsigned host_memory_mapped = 2;

// NOLINTBEGIN(performance-enum-size): the driver's enumerations are ints
enum class DeviceAttribute : int {
  max_block_threads = 1,
  max_block_x = 2,
  max_block_y = 3,
  max_block_z = 4,
  max_grid_x = 5,
  max_grid_y = 6,
  max_grid_z = 7,
  wave_size = 10,
  block_registers = 12,
  multiprocessors = 16,
  compute_mode = 20,
  l2_bytes = 38,
  threads_per_multiprocessor = 39,
  capability_major = 75,
  capability_minor = 76,
  max_shared_bytes = 97
};
enum class FunctionAttribute : int {
  max_block_threads = 0,
  static_shared_bytes = 1,
  local_bytes = 3,
  registers = 4,
  max_dynamic_shared_bytes = 8
};
enum class JitOption : int { error_log = 5, error_log_bytes = 6, line_tables = 13 };
// NOLINTEND(performance-enum-size)

struct LaunchConfiguration {
  std::array<unsigned, 3> grid{};
  std::array<unsigned, 3> block{};
  unsigned shared_bytes = 0;
  Stream stream = nullptr;
  void* attributes = nullptr;
  unsigned attribute_count = 0;
};

#define KILN_CUDA_FUNCTIONS(X)                                                                               \
  X(cuGetErrorName, Result, const char**)                                                                    \
  X(cuGetErrorString, Result, const char**)                                                                  \
  X(cuDeviceGet, int*, int)                                                                                  \
  X(cuDeviceGetName, char*, int, int)                                                                        \
  X(cuDeviceGetAttribute, int*, DeviceAttribute, int)                                                        \
  X(cuDeviceTotalMem_v2, std::size_t*, int)                                                                  \
  X(cuDevicePrimaryCtxRetain, Context*, int)                                                                 \
  X(cuDevicePrimaryCtxRelease_v2, int)                                                                       \
  X(cuCtxGetCurrent, Context*)                                                                               \
  X(cuCtxPushCurrent_v2, Context)                                                                            \
  X(cuCtxPopCurrent_v2, Context*)                                                                            \
  X(cuCtxGetLimit, std::size_t*, int)                                                                        \
  X(cuCtxSetLimit, int, std::size_t)                                                                         \
  X(cuMemcpyAsync, void*, const void*, std::size_t, Stream)                                                  \
  X(cuLinkCreate_v2, unsigned, JitOption*, void**, Link*)                                                    \
  X(cuLinkAddData_v2, Link, int, void*, std::size_t, const char*, unsigned, JitOption*, void**)              \
  X(cuLinkComplete, Link, void**, std::size_t*)                                                              \
  X(cuLinkDestroy, Link)                                                                                     \
  X(cuFuncGetAttribute, int*, FunctionAttribute, Function)                                                   \
  X(cuFuncSetAttribute, Function, FunctionAttribute, int)                                                    \
  X(cuOccupancyMaxPotentialBlockSize, int*, int*, Function, void*, std::size_t, int)

} // namespace kiln::backend::cuda

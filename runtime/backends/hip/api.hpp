// The part of HIP that CUDA does not share. All of it is the same in ROCm 5, 6 and 7.
#pragma once

#include "gpu/driver.hpp"

#include <array>

namespace kiln::backend::hip {

using gpu::Result;
using gpu::Stream;

/// What ROCm 5 answers where there is no GPU.
inline constexpr Result invalid_device = 101;
inline constexpr int copy_by_address = 4;
/// Portable, mapped and coherent, so that the host sees a running kernel's writes.
inline constexpr unsigned host_memory_flags = 0x40000003;

/// ROCm 5's `hipDeviceProp_t`. Later versions keep it for the symbol without a suffix.
struct Properties {
  std::array<char, 256> name;
  std::size_t memory_bytes;
  std::size_t shared_bytes;
  int registers;
  int wave_size;
  int block_threads;
  std::array<unsigned, 3> max_block;
  std::array<unsigned, 3> max_grid;
  std::array<int, 7> unused_before_multiprocessors;
  unsigned multiprocessors;
  int l2_bytes;
  int multiprocessor_threads;
  int compute_mode;
  std::array<int, 11> unused_before_target;
  std::array<char, 256> target;
  std::array<int, 35> unused_at_end;
};

#define KILN_HIP_FUNCTIONS(X)                                                                                \
  X(hipGetDeviceProperties, Properties*, int)                                                                \
  X(hipGetDevice, int*)                                                                                      \
  X(hipSetDevice, int)                                                                                       \
  X(hipMemcpyAsync, void*, const void*, std::size_t, int, Stream)

/// These return text, and no result.
#define KILN_HIP_ERROR_FUNCTIONS(X) X(hipGetErrorName) X(hipGetErrorString)
using ErrorFunction = const char* (*)(Result);

} // namespace kiln::backend::hip

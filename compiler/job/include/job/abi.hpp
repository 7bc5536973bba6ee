// The memory that the runtime and a compiled kernel both read. The compiler addresses it by `offsetof`,
// so these structs are the only definition. Any change needs a new `abi::version`.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace kiln::abi {

inline constexpr std::uint32_t version = 1;

inline constexpr unsigned failure_values = 5;

/// Written by the first thread to fail, in memory that the host can read without a copy.
struct FailureRecord {
  /// The failed launch's `LaunchHeader::kernel`, or zero.
  std::uint32_t kernel;
  /// An index into `KernelInfo::failure_sites`.
  std::uint32_t site;
  std::array<std::uint64_t, failure_values> values;
  std::array<std::uint64_t, 3> thread;
};

/// One for each stream, in device memory. Images own no mutable memory; they reach it through this.
struct KernelState {
  /// The `LaunchHeader::launch` that failed, or zero. Later launches see it and do nothing.
  std::uint32_t failed_launch;
  /// Such a launch may write anything here.
  std::uint32_t discarded;
  FailureRecord* record;
};

/// A kernel has one parameter: this header, followed by the argument block.
struct alignas(16) LaunchHeader {
  KernelState* state;
  /// Serial numbers of the launch on its stream and of the kernel on its device. Neither is zero.
  std::uint32_t launch;
  std::uint32_t kernel;
  /// Independent threads run `count` global ids from `origin`. A launch too large for one grid, or for
  /// `max_count`, is several that differ in these.
  std::array<std::uint64_t, 3> origin;
  std::array<std::uint32_t, 3> count;
  std::array<std::uint32_t, 3> block_size;
  std::array<std::uint32_t, 3> grid_size;
  std::uint32_t dynamic_shared_bytes;
};

inline constexpr std::uint32_t argument_alignment = alignof(LaunchHeader);
inline constexpr std::size_t max_parameter_bytes = 4096;
inline constexpr std::size_t max_argument_bytes = std::size_t{1} << 20;
inline constexpr std::size_t max_globals = 4096;
/// The arguments, and the addresses of the globals, heap and mailbox.
inline constexpr std::size_t max_block_bytes = max_argument_bytes + ((max_globals + 2) * sizeof(void*));
inline constexpr std::uint32_t max_block_threads = 1024;
/// Lets a thread test whether it is wanted in 32 bits.
inline constexpr std::uint32_t max_count = 0x7FFFFFFF;
/// Dynamic shared memory has this alignment, and static shared memory may ask for no more.
inline constexpr std::uint32_t shared_alignment = 128;

/// An argument block that is too large goes to device memory, and its address follows the header.
constexpr bool is_spilled(std::size_t argument_bytes) {
  return sizeof(LaunchHeader) + argument_bytes > max_parameter_bytes;
}

constexpr std::size_t parameter_bytes(std::size_t argument_bytes) {
  return sizeof(LaunchHeader) + (is_spilled(argument_bytes) ? sizeof(void*) : argument_bytes);
}

/// OpenCL promises 1024 bytes for all parameters. One that is larger than this is passed in a buffer.
inline constexpr std::size_t max_opencl_value_bytes = 1008;

/// What one call of a CPU kernel runs: a block, or any box of independent threads.
struct CpuWork {
  std::array<std::uint64_t, 3> first;
  std::array<std::uint64_t, 3> count;
  std::array<std::uint32_t, 3> block_id;
  std::byte* static_shared;
  std::byte* dynamic_shared;
  /// `KernelInfo::frame_bytes` for each thread, their count rounded up to `cpu_frame_alignment`.
  std::byte* frames;
};

inline constexpr std::uint32_t cpu_frame_alignment = 128;

using CpuKernel = void(const std::byte* parameters, const CpuWork* work);

} // namespace kiln::abi

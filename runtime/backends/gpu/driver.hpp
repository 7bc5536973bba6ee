// What CUDA's driver and HIP have in common: functions that differ only in name. They are declared here and
// opened at run time, so that building Kiln needs no toolkit and running it needs no driver.
#pragma once

#include <atomic>
#include <cstddef>
#include <string>

namespace kiln::backend::gpu {

using Result = int;
using EventHandle = struct EventObject*;
using Function = struct FunctionObject*;
using Module = struct ModuleObject*;
using Stream = struct StreamObject*;
using StreamCallback = void (*)(Stream, Result, void*);

inline constexpr Result success = 0;
inline constexpr Result out_of_memory = 2;
inline constexpr Result no_device = 100;
inline constexpr Result not_ready = 600;
inline constexpr unsigned stream_non_blocking = 1;
inline constexpr unsigned attach_global = 1;
inline constexpr int device_pointer_attribute = 3;
inline constexpr int compute_prohibited = 2;

// Each function's name in Kiln, CUDA and HIP, and its parameters.
#define KILN_GPU_FUNCTIONS(X)                                                                                \
  X(initialize, cuInit, hipInit, unsigned)                                                                   \
  X(count_devices, cuDeviceGetCount, hipGetDeviceCount, int*)                                                \
  X(get_version, cuDriverGetVersion, hipRuntimeGetVersion, int*)                                             \
  X(allocate, cuMemAlloc_v2, hipMalloc, void**, std::size_t)                                                 \
  X(allocate_pinned, cuMemHostAlloc, hipHostMalloc, void**, std::size_t, unsigned)                           \
  X(allocate_managed, cuMemAllocManaged, hipMallocManaged, void**, std::size_t, unsigned)                    \
  X(release, cuMemFree_v2, hipFree, void*)                                                                   \
  X(release_pinned, cuMemFreeHost, hipHostFree, void*)                                                       \
  X(fill, cuMemsetD8Async, hipMemsetD8Async, void*, unsigned char, std::size_t, Stream)                      \
  X(create_stream, cuStreamCreate, hipStreamCreateWithFlags, Stream*, unsigned)                              \
  X(destroy_stream, cuStreamDestroy_v2, hipStreamDestroy, Stream)                                            \
  X(wait_for_stream, cuStreamSynchronize, hipStreamSynchronize, Stream)                                      \
  X(query_stream, cuStreamQuery, hipStreamQuery, Stream)                                                     \
  X(query_capture, cuStreamIsCapturing, hipStreamIsCapturing, Stream, int*)                                  \
  X(query_pointer, cuPointerGetAttribute, hipPointerGetAttribute, void*, int, const void*)                   \
  X(add_callback, cuStreamAddCallback, hipStreamAddCallback, Stream, StreamCallback, void*, unsigned)        \
  X(follow_event, cuStreamWaitEvent, hipStreamWaitEvent, Stream, EventHandle, unsigned)                      \
  X(create_event, cuEventCreate, hipEventCreateWithFlags, EventHandle*, unsigned)                            \
  X(destroy_event, cuEventDestroy_v2, hipEventDestroy, EventHandle)                                          \
  X(record_event, cuEventRecord, hipEventRecord, EventHandle, Stream)                                        \
  X(query_event, cuEventQuery, hipEventQuery, EventHandle)                                                   \
  X(wait_for_event, cuEventSynchronize, hipEventSynchronize, EventHandle)                                    \
  X(time_events, cuEventElapsedTime, hipEventElapsedTime, float*, EventHandle, EventHandle)                  \
  X(load_module, cuModuleLoadData, hipModuleLoadData, Module*, const void*)                                  \
  X(unload_module, cuModuleUnload, hipModuleUnload, Module)                                                  \
  X(get_function, cuModuleGetFunction, hipModuleGetFunction, Function*, Module, const char*)                 \
  X(launch, cuLaunchKernel, hipModuleLaunchKernel, Function, unsigned, unsigned, unsigned, unsigned,         \
    unsigned, unsigned, unsigned, Stream, void**, void**)

struct ErrorText {
  const char* name = nullptr;
  const char* meaning = nullptr;
};
using Explain = ErrorText (*)(Result);

/// Turns a driver's results into exceptions. After a hardware fault, the driver serves no device of the
/// process.
class Errors {
public:
  constexpr explicit Errors(Explain explain) noexcept : explain_(explain) {}

  /// Throws `DeviceError` or `OutOfMemory` with the call, the code and its text.
  [[noreturn]] void fail(const char* call, Result result);

  void refuse_after_fault() const {
    if (fault_.load(std::memory_order_relaxed) != success)
      throw_fault();
  }

private:
  [[noreturn]] void throw_fault() const;
  [[nodiscard]] std::string describe(Result result) const;

  Explain explain_;
  std::atomic<Result> fault_ = success;
};

template <class... Parameters> struct Entry {
  const char* name = nullptr;
  Result (*unchecked)(Parameters...) = nullptr;
  Errors* errors = nullptr;

  void operator()(Parameters... arguments) const { check(unchecked(arguments...)); }
  void check(Result result) const {
    if (result != success)
      errors->fail(name, result);
    errors->refuse_after_fault();
  }
};

/// A vendor's library, which stays open.
struct Library {
  void* handle;
  Errors* errors;

  /// Throws `DeviceError` if there is none.
  [[nodiscard]] void* symbol(const char* name) const;

  template <class... Parameters> void bind(Entry<Parameters...>& entry, const char* name) const {
    entry = {.name = name,
             .unchecked = reinterpret_cast<Result (*)(Parameters...)>(symbol(name)),
             .errors = errors};
  }
};

struct Driver {
#define KILN_DECLARE(function, cuda, hip, ...) Entry<__VA_ARGS__> function;
  KILN_GPU_FUNCTIONS(KILN_DECLARE)
#undef KILN_DECLARE
};

} // namespace kiln::backend::gpu

// OpenCL's functions, from the loader that is opened at run time.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include <memory>
#include <string>
#include <type_traits>
#include <vector>

namespace kiln::backend::opencl {

// clang-format off
#define KILN_OPENCL_FUNCTIONS(X) \
  X(GetPlatformIDs) X(GetPlatformInfo) X(GetDeviceIDs) X(GetDeviceInfo) \
  X(CreateContext) X(RetainContext) X(ReleaseContext) X(SVMAlloc) X(SVMFree) X(CreateBuffer) X(ReleaseMemObject) \
  X(CreateCommandQueueWithProperties) X(GetCommandQueueInfo) X(RetainCommandQueue) X(ReleaseCommandQueue) X(Flush) X(Finish) \
  X(EnqueueNDRangeKernel) X(EnqueueSVMMemcpy) X(EnqueueSVMMemFill) X(EnqueueMarkerWithWaitList) X(EnqueueBarrierWithWaitList) \
  X(CreateUserEvent) X(SetUserEventStatus) X(SetEventCallback) X(GetEventInfo) X(GetEventProfilingInfo) X(WaitForEvents) X(ReleaseEvent) \
  X(CreateProgramWithSource) X(CreateProgramWithIL) X(CreateProgramWithBinary) X(BuildProgram)  \
  X(GetProgramInfo) X(GetProgramBuildInfo) X(ReleaseProgram) \
  X(CreateKernel) X(GetKernelInfo) X(GetKernelArgInfo) X(GetKernelWorkGroupInfo) X(SetKernelArg) X(SetKernelArgSVMPointer) \
  X(SetKernelExecInfo) X(ReleaseKernel)
// clang-format on

/// Throws `DeviceError` or `OutOfMemory` with the call, the code and its name.
void check(const char* call, cl_int result);

template <class Function> struct Entry {
  const char* name = nullptr;
  Function* unchecked = nullptr;

  /// One that makes an object is called without its last parameter, which takes the status.
  template <class... Args> auto operator()(Args... args) const {
    if constexpr (std::is_invocable_v<Function, Args...>) {
      check(name, unchecked(args...));
    } else {
      cl_int result = CL_SUCCESS;
      auto object = unchecked(args..., &result);
      check(name, result);
      return object;
    }
  }

  /// For the functions that get information: `args` say of what, and which.
  template <class T, class... Args> [[nodiscard]] T get(Args... args) const {
    T value{};
    (*this)(args..., sizeof value, static_cast<void*>(&value), nullptr); // NOLINT(bugprone-sizeof-expression)
    return value;
  }

  /// Empty if the driver has none.
  template <class... Args> [[nodiscard]] std::string text(Args... args) const {
    std::size_t size = 0;
    if (unchecked(args..., 0, nullptr, &size) != CL_SUCCESS)
      return {};
    std::vector<char> bytes(size + 1);
    (*this)(args..., size, bytes.data(), nullptr);
    return bytes.data();
  }
};

struct Api {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define KILN_DECLARE(function) Entry<decltype(::cl##function)> function;
  KILN_OPENCL_FUNCTIONS(KILN_DECLARE)
#undef KILN_DECLARE
};

bool has_loader();
/// Throws `DeviceError` unless there is a loader with all of them.
const Api& cl();

struct Release {
  void operator()(cl_context handle) const { cl().ReleaseContext.unchecked(handle); }
  void operator()(cl_command_queue handle) const { cl().ReleaseCommandQueue.unchecked(handle); }
  void operator()(cl_event handle) const { cl().ReleaseEvent.unchecked(handle); }
  void operator()(cl_kernel handle) const { cl().ReleaseKernel.unchecked(handle); }
  void operator()(cl_mem handle) const { cl().ReleaseMemObject.unchecked(handle); }
  void operator()(cl_program handle) const { cl().ReleaseProgram.unchecked(handle); }
};

template <class Handle> using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

} // namespace kiln::backend::opencl

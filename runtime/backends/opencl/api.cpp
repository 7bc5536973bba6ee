#include "opencl/api.hpp"

#include <kiln/error.hpp>

#include <fmt/core.h>

#include <dlfcn.h>

namespace kiln::backend::opencl {
namespace {

void* loader() {
  static void* const handle = dlopen("libOpenCL.so.1", RTLD_NOW);
  return handle;
}

const char* name_of(cl_int result) {
#define KILN_CASE(code)                                                                                      \
  case CL_##code:                                                                                            \
    return "CL_" #code;
  switch (result) {
    KILN_CASE(DEVICE_NOT_AVAILABLE)
    KILN_CASE(COMPILER_NOT_AVAILABLE)
    KILN_CASE(MEM_OBJECT_ALLOCATION_FAILURE)
    KILN_CASE(OUT_OF_RESOURCES)
    KILN_CASE(OUT_OF_HOST_MEMORY)
    KILN_CASE(PROFILING_INFO_NOT_AVAILABLE)
    KILN_CASE(MEM_COPY_OVERLAP)
    KILN_CASE(BUILD_PROGRAM_FAILURE)
    KILN_CASE(EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    KILN_CASE(KERNEL_ARG_INFO_NOT_AVAILABLE)
    KILN_CASE(INVALID_VALUE)
    KILN_CASE(INVALID_DEVICE)
    KILN_CASE(INVALID_CONTEXT)
    KILN_CASE(INVALID_COMMAND_QUEUE)
    KILN_CASE(INVALID_BINARY)
    KILN_CASE(INVALID_BUILD_OPTIONS)

    KILN_CASE(INVALID_PROGRAM_EXECUTABLE)
    KILN_CASE(INVALID_KERNEL_NAME)
    KILN_CASE(INVALID_ARG_VALUE)
    KILN_CASE(INVALID_ARG_SIZE)
    KILN_CASE(INVALID_KERNEL_ARGS)
    KILN_CASE(INVALID_WORK_GROUP_SIZE)
    KILN_CASE(INVALID_WORK_ITEM_SIZE)
    KILN_CASE(INVALID_OPERATION)
    KILN_CASE(INVALID_GLOBAL_WORK_SIZE)
  default:
    return "an error";
  }
#undef KILN_CASE
}

template <class Function> void bind(Entry<Function>& entry, const char* name) {
  entry = {.name = name, .unchecked = reinterpret_cast<Function*>(dlsym(loader(), name))};
  if (!entry.unchecked)
    throw DeviceError(fmt::format("the OpenCL loader is too old: it has no {}", name));
}

} // namespace

void check(const char* call, cl_int result) {
  if (result == CL_SUCCESS)
    return;
  const std::string message = fmt::format("{} failed with {} ({})", call, name_of(result), result);
  if (result == CL_MEM_OBJECT_ALLOCATION_FAILURE || result == CL_OUT_OF_HOST_MEMORY)
    throw OutOfMemory(message);
  throw DeviceError(message);
}

bool has_loader() { return loader() != nullptr; }

const Api& cl() {
  static const Api api = [] {
    if (!has_loader())
      throw DeviceError("there is no libOpenCL.so.1");
    Api bound;
#define KILN_BIND(function) bind(bound.function, "cl" #function);
    KILN_OPENCL_FUNCTIONS(KILN_BIND)
#undef KILN_BIND
    return bound;
  }();
  return api;
}

} // namespace kiln::backend::opencl

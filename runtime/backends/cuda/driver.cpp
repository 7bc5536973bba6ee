#include "driver.hpp"

#include <kiln/error.hpp>

#include <fmt/core.h>

#include <dlfcn.h>

namespace kiln::backend::cuda {
namespace {

template <class... Parameters> void bind(void* library, Entry<Parameters...>& entry) {
  entry.unchecked = reinterpret_cast<Result (*)(Parameters...)>(dlsym(library, entry.name));
  if (!entry.unchecked)
    throw DeviceError(fmt::format("the CUDA driver is too old: it has no {}", entry.name));
}

} // namespace

constinit Driver driver;

bool open_driver() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return false;
#define KILN_BIND(function, ...) bind(library, driver.function);
  KILN_CUDA_FUNCTIONS(KILN_BIND)
#undef KILN_BIND
  return true;
}

void fail(const char* call, Result result) {
  const char* name = nullptr;
  const char* text = nullptr;
  driver.cuGetErrorName.unchecked(result, &name);
  driver.cuGetErrorString.unchecked(result, &text);
  const std::string message = fmt::format("{} failed with {} ({}): {}", call,
                                          name ? name : "an unknown error", result, text ? text : "");
  if (result == out_of_memory)
    throw OutOfMemory(message);
  throw DeviceError(message);
}

} // namespace kiln::backend::cuda

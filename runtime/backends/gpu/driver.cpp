#include "gpu/driver.hpp"

#include <kiln/error.hpp>

#include <fmt/core.h>

#include <dlfcn.h>

namespace kiln::backend::gpu {

void fail(const char* call, Result result, ErrorText text) {
  const std::string message =
      fmt::format("{} failed with {} ({}): {}", call, text.name ? text.name : "an unknown error", result,
                  text.meaning ? text.meaning : "");
  if (result == out_of_memory)
    throw OutOfMemory(message);
  throw DeviceError(message);
}

void* Library::symbol(const char* name) const {
  void* address = dlsym(handle, name);
  if (!address)
    throw DeviceError(fmt::format("the driver is too old: it has no {}", name));
  return address;
}

} // namespace kiln::backend::gpu

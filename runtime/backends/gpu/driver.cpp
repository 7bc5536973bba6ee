#include "gpu/driver.hpp"

#include <kiln/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <dlfcn.h>

namespace kiln::backend::gpu {

namespace {

/// Uncorrectable memory and link errors, a bad address, a time-out, an assertion, and the other traps.
bool is_hardware_fault(Result result) {
  return std::ranges::count(std::array{214, 220, 700, 702, 710, 714, 715, 716, 717, 718, 719}, result) != 0;
}

} // namespace

std::string Errors::describe(Result result) const {
  const ErrorText text = explain_(result);
  return fmt::format("{} ({}): {}", text.name ? text.name : "an unknown error", result,
                     text.meaning ? text.meaning : "");
}

void Errors::fail(const char* call, Result result) {
  if (Result none = success; is_hardware_fault(result))
    fault_.compare_exchange_strong(none, result);
  refuse_after_fault();
  const std::string message = fmt::format("{} failed with {}", call, describe(result));
  if (result == out_of_memory)
    throw OutOfMemory(message);
  throw DeviceError(message);
}

void Errors::throw_fault() const {
  throw DeviceError("the GPU had a hardware fault, and cannot be used until the process restarts: " +
                    describe(fault_));
}

void* Library::symbol(const char* name) const {
  void* address = dlsym(handle, name);
  if (!address)
    throw DeviceError(fmt::format("the driver is too old: it has no {}", name));
  return address;
}

} // namespace kiln::backend::gpu

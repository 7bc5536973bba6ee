#include "c/handles.hpp"

#include "core/per_thread.hpp"

namespace kiln::c {
namespace {

struct LastError {
  std::string text;
};

template <class Exception> bool is(const std::exception& error) {
  return dynamic_cast<const Exception*>(&error) != nullptr;
}

kiln_status status_of(const std::exception& error) {
  if (is<CompileError>(error))
    return KILN_COMPILE_ERROR;
  if (is<KernelError>(error))
    return KILN_KERNEL_ERROR;
  if (is<DeviceError>(error))
    return KILN_DEVICE_ERROR;
  return is<OutOfMemory>(error) || is<std::bad_alloc>(error) ? KILN_OUT_OF_MEMORY : KILN_ERROR;
}

} // namespace

kiln_status current_status() noexcept try {
  std::string& text = detail::this_threads<LastError>().text;
  text.clear();
  try {
    throw;
  } catch (const std::exception& error) {
    text = error.what();
    return status_of(error);
  }
} catch (...) {
  return KILN_ERROR;
}

void refuse_null(const char* name) { throw Error(std::string(name) + " is null"); }

} // namespace kiln::c

const char* kiln_last_error() { return kiln::detail::this_threads<kiln::c::LastError>().text.c_str(); }

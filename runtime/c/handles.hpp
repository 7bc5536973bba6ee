// What the handles of <kiln/kiln.h> hold, and the guard that keeps exceptions from C.
#pragma once

#include <kiln/kiln.h>
#include <kiln/kiln.hpp>

#include <mutex>
#include <span>

// NOLINTBEGIN(readability-identifier-naming): the names are C's
struct kiln_context {
  kiln::Context value;
};
struct kiln_device {
  kiln::Device value;
};
struct kiln_memory {
  kiln::Buffer value;
};
struct kiln_stream {
  kiln::Stream value;
};
struct kiln_event {
  kiln::Event value;
};
struct kiln_source {
  kiln::Source value;
  std::mutex mutex = {};
  std::vector<std::string> kernels = {};
  std::vector<const char*> names = {};
};
struct kiln_function {
  kiln::Kernel value;
  /// C has only an argument's size to tell, so each is taken to be of its parameter's type.
  std::vector<kiln::detail::ArgumentType> types;
};
// NOLINTEND(readability-identifier-naming)

namespace kiln::c {

/// In a handler: keeps the exception's message, and returns its kind.
kiln_status current_status() noexcept;

template <class Work> kiln_status guarded(Work work) noexcept {
  try {
    work();
    return KILN_OK;
  } catch (...) {
    return current_status();
  }
}

[[noreturn]] void refuse_null(const char* name);

template <class T> T* not_null(T* pointer, const char* name) {
  if (!pointer)
    refuse_null(name);
  return pointer;
}

#define KILN_REQUIRED(pointer) kiln::c::not_null(pointer, #pointer)

template <class T> std::span<T> list(T* first, std::size_t count, const char* name) {
  return {count == 0 ? first : not_null(first, name), count};
}

/// Gives the caller a handle to what `make` returns.
template <class Handle, class Make> kiln_status create(Handle** result, Make make) {
  return guarded([&] {
    Handle*& handle = *KILN_REQUIRED(result);
    handle = new Handle{make()};
  });
}

} // namespace kiln::c

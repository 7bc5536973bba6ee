#pragma once

#include <array>
#include <cstddef>
#include <stdexcept>
#include <string>
#include <utility>

namespace kiln {

/// Everything Kiln throws. Thrown as itself for a call that breaks the API's rules.
class Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// A kernel could not be compiled.
class CompileError : public Error {
public:
  using Error::Error;
};

/// A device is missing, or its driver refused a call.
class DeviceError : public Error {
public:
  using Error::Error;
};

class OutOfMemory : public Error {
public:
  using Error::Error;
};

/// Where a kernel failed, and on what.
struct Failure {
  std::string kernel;
  std::string file;
  unsigned line = 0;
  /// The `global_id` of one thread that failed.
  std::array<std::size_t, 3> thread{};
  /// For an index out of range: the index and the size.
  std::array<std::size_t, 2> values{};
};

/// A kernel failed while it ran. The device stays usable.
class KernelError : public Error {
public:
  KernelError(const std::string& message, Failure failure) : Error(message), failure_(std::move(failure)) {}

  [[nodiscard]] const Failure& failure() const noexcept { return failure_; }

private:
  Failure failure_;
};

} // namespace kiln

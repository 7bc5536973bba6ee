#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>
#include <vector>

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
  using Value = std::variant<std::int64_t, std::uint64_t, double>;

  std::string kernel;
  /// The cause alone, with its values.
  std::string message;
  std::string file;
  unsigned line = 0;
  /// The `global_id` of one thread that failed.
  std::array<std::size_t, 3> thread{};
  /// What `kiln::fail` was given. For an index out of range, the values are the index and the size.
  std::optional<int> code;
  std::vector<Value> values;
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

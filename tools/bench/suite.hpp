// The kernels' inputs and launch shapes.
#pragma once

#include <array>
#include <string>
#include <variant>
#include <vector>

namespace bench {

template <class T> struct Data {
  std::vector<T> values;
  bool is_written = false;
};

using Argument = std::variant<int, float, Data<int>, Data<float>>;

struct Problem {
  std::array<int, 3> threads;
  std::array<int, 3> block;
  std::vector<Argument> arguments;

  [[nodiscard]] std::array<int, 3> blocks() const;
};

enum class Size : bool { small, large };

struct Case {
  std::string name;
  bool has_run_time_shape;
  Problem (*problem)(Size);
  /// The most that two compilers' outputs may differ, relative to their norm.
  double tolerance = 1e-5;

  /// The dialect, then the kernel.
  [[nodiscard]] std::string source() const;
  [[nodiscard]] bool has_barriers() const;
  /// For axpy and the kernels with barriers, its twin in OpenCL C.
  [[nodiscard]] std::string opencl_source() const;
  /// For one without, C++ of `entry(threads, arguments)`, which calls it in an OpenMP loop.
  [[nodiscard]] std::string openmp_source() const;
  /// CUDA source of a kernel `fixed`, with the integers of `shapes` compiled in and `__restrict__` pointers.
  [[nodiscard]] std::string fixed_source(const Problem& shapes) const;
  /// As Kiln names them: pointers, or Spans if `is_checked`.
  [[nodiscard]] std::vector<std::string> types(bool is_checked) const;
};

/// Those whose names contain `filter`.
std::vector<Case> suite(const std::string& filter);

} // namespace bench

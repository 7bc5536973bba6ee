#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace kiln {

enum class Dialect : std::uint8_t {
  cpp,
  cuda,
  hip,
  /// OpenCL C, which the device's own driver compiles.
  opencl,
  /// What that driver made of it: the `image()` of one of its kernels.
  opencl_binary
};

/// How run-time source is parsed.
struct SourceOptions {
  struct Header {
    std::string name;
    std::string text;
  };

  std::vector<std::string> include_paths = {};
  /// Each is `NAME` or `NAME=VALUE`.
  std::vector<std::string> defines = {};
  /// Headers held in memory, which `#include` finds before those of `include_paths`.
  std::vector<Header> headers = {};
  /// As in `-std=`; C++20 or later.
  std::string standard = "gnu++20";
  /// If empty, a file's name decides: `.cu`, `.hip`, `.cl` or `.clbin`. Anything else is C++.
  std::optional<Dialect> dialect = {};
  /// Build options as NVRTC, hipRTC or `clBuildProgram` takes them, such as `-DN=4` or `--use_fast_math`.
  std::vector<std::string> flags = {};
};

struct SourceText;

/// Code that is compiled at run time. <kiln/device.hpp> is included for it. Copies share its `Global`s.
class Source {
public:
  /// Reads the file now, and its includes when a kernel is compiled. Throws `CompileError` if it cannot.
  static Source file(const std::string& path, SourceOptions options = {});
  static Source text(std::string code, SourceOptions options = {});

  // Declared so that a move copies, and leaves no empty handle behind.
  Source(const Source&) = default;
  Source& operator=(const Source&) = default;
  ~Source() = default;

  /// The names of the `__global__` or `kernel` functions, and of their explicit instances, in the source's
  /// order.
  [[nodiscard]] std::vector<std::string> kernels() const;

  bool operator==(const Source&) const = default;

private:
  friend SourceText;
  explicit Source(std::shared_ptr<const SourceText> text) : text_(std::move(text)) {}

  std::shared_ptr<const SourceText> text_;
};

} // namespace kiln

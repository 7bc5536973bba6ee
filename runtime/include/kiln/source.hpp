#pragma once

#include <kiln/options.hpp>

#include <memory>
#include <string>

namespace kiln {

struct SourceText;
namespace detail {
struct Access;
} // namespace detail

/// C++ that is compiled at run time. <kiln/device.hpp> is included for it.
class Source {
public:
  /// Reads the file now, and its includes when a kernel is compiled. Throws `CompileError` if it cannot.
  static Source file(const std::string& path, SourceOptions options = {});
  static Source text(std::string code, SourceOptions options = {});

  // Declared so that a move copies, and leaves no empty handle behind.
  Source(const Source&) = default;
  Source& operator=(const Source&) = default;
  ~Source() = default;

private:
  friend detail::Access;
  explicit Source(SourceText text);

  std::shared_ptr<const SourceText> text_;
};

} // namespace kiln

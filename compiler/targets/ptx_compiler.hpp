#pragma once

#include <string>
#include <vector>

namespace kiln::compiler {

/// NVIDIA's PTX Compiler API, in a library that is never unloaded.
class PtxCompiler {
public:
  explicit PtxCompiler(const std::string& path);

  [[nodiscard]] bool is_open() const;

  struct Result {
    /// Zero for success.
    int error = 0;
    /// The cubin, or what was wrong.
    std::string output;
  };
  /// `options` are those of ptxas.
  [[nodiscard]] Result compile(const std::string& ptx, const std::vector<std::string>& options) const;

private:
  template <class... Arguments> int call(const std::string& function, Arguments... arguments) const;
  [[nodiscard]] std::string read(const std::string& function, void* compiler) const;

  void* handle_;
};

} // namespace kiln::compiler

#pragma once

#include <job/embedded.hpp>
#include <job/job.hpp>

#include <vector>

namespace kiln::detail {

/// A kernel that `kiln-c++` embedded, with what the linker has joined to it.
class CapturedKernel {
public:
  /// Throws `CompileError` for null.
  explicit CapturedKernel(const void* unit);

  /// Covers the code of every file that the kernel may reach, and which globals that code uses.
  [[nodiscard]] Hash key() const;
  /// The kernel's own and then the libraries, as `DeviceGlobal::origin` counts them.
  [[nodiscard]] std::vector<const EmbeddedUnit*> units() const;
  [[nodiscard]] Job job(const Target& target, const Options& options) const;

private:
  EmbeddedUnit* unit_;
};

} // namespace kiln::detail

// The files that the tool takes, told apart by their content.
#pragma once

#include <job/bundle.hpp>

#include <string>
#include <vector>

namespace kiln::tool {

struct Input {
  enum class Kind : std::uint8_t { source, bundle, recording, binary };

  /// Throws `Error` if it cannot. Of a source, it reads no further than the limit for one.
  explicit Input(std::string file);

  std::string path;
  std::string bytes;
  Kind kind = Kind::source;
};

/// The kernels that `kiln-c++` captured in these executables, libraries and objects, each with what it uses
/// of the others. The jobs have no target yet.
std::vector<Job> captured_jobs(const std::vector<const Input*>& binaries);

/// The bundles that are linked into a binary.
std::vector<Bundle> embedded_bundles(const Input& binary);

} // namespace kiln::tool

// Kiln's header and a source's leading includes are most of a parse, and the same from kernel to kernel.
#pragma once

#include <job/image.hpp>
#include <job/job.hpp>

#include <memory>
#include <string>
#include <vector>

namespace kiln::compiler {

struct Preamble {
  std::string precompiled;
  /// How much of the source it stands for.
  std::size_t source_bytes = 0;
  std::vector<Dependency> dependencies;
};

/// Null the first time that a preamble is seen, since precompiling costs more than parsing once, and
/// for one that does not compile alone.
std::shared_ptr<const Preamble> find_preamble(const SourceText& source);

} // namespace kiln::compiler

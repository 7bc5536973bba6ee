// Kiln's header and a source's leading includes are most of a parse, and the same from kernel to kernel.
#pragma once

#include <job/encoding.hpp>

#include <memory>

namespace kiln::compiler {

/// From memory or `cache`, or else newly made. Null where making one is unlikely to pay, and for one that
/// does not compile alone.
std::shared_ptr<const Preamble> find_preamble(const SourceText& source, const CacheSettings& cache);

} // namespace kiln::compiler

// Kiln's header and a source's leading includes are most of a parse, and the same from kernel to kernel. So
// is the rest of a source that has many kernels.
#pragma once

#include "frontend/parse.hpp"

#include <job/encoding.hpp>

#include <memory>

namespace kiln::compiler {

/// For Kiln's header, then the includes, and then the whole source.
/// From memory or `cache`, or else newly made. One is left out where making it is unlikely to pay, or where
/// it does not compile alone.
Preambles find_preambles(const SourceText& source, bool may_be_whole, const CacheSettings& cache);

/// The parse of what `preambles` leave of `source`, and then of `entry`. `text` holds what it reads.
Parse parse_after(const Preambles& preambles, const SourceText& source, const std::string& entry,
                  std::string& text);

} // namespace kiln::compiler

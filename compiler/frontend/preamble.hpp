// Kiln's header and a source's leading includes are most of a parse, and the same from kernel to kernel. So
// is the rest of a source that has many kernels.
#pragma once

#include "frontend/parse.hpp"

#include <job/encoding.hpp>

#include <memory>

namespace kiln::compiler {

/// The first is for the includes, and a second for the whole source.
/// From memory or `cache`, or else newly made. One is left out where making it is unlikely to pay, or where
/// it does not compile alone.
Preambles find_preambles(const SourceText& source, bool may_be_whole, const CacheSettings& cache);

/// The parse of what `preambles` leave of `source`, and then of `entry`. `text` holds what it reads.
Parse parse_after(const Preambles& preambles, const SourceText& source, const std::string& entry,
                  std::string& text);

/// Lets a function go without code unless a kernel reaches it. It must come before the body is parsed, or
/// Clang would give the body's statics and classes of one name the same symbol.
void define_on_demand(clang::Decl& declaration);

} // namespace kiln::compiler

#pragma once

#include <string>

namespace kiln {

/// A kernel's code part of the way through the compiler.
struct Stage {
  /// `portable.ll`, `flattened.ll`, `lowered.ll`, `optimised.ll` or `assembly.s`.
  std::string name;
  std::string code;
};

} // namespace kiln

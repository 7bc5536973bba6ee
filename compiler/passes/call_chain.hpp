// How the kernel comes to an instruction, in source terms. Line tables carry it through inlining.
#pragma once

#include "passes/unit.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace kiln::compiler {

struct Frame {
  std::string function;
  std::string file;
  unsigned line = 0;
};

/// From the code that uses `value` (or is it) out to the kernel, without Kiln's own frames.
std::vector<Frame> call_chain(const llvm::Value& value);

inline bool is_standard_library(llvm::StringRef file) { return file.contains("/include/c++/"); }

/// The innermost frame that is not in the standard library.
Frame user_frame(const llvm::Instruction& instruction);

/// Adds a problem with its call chain, unless it is there already.
void report(Unit& unit, const llvm::Value& where, std::string_view problem);

std::string demangled_name(const llvm::GlobalValue& global);

} // namespace kiln::compiler

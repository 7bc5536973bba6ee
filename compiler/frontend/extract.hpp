#pragma once

#include <memory>

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace kiln::compiler {

/// The name of the extracted `entry`, which takes a pointer to the functor and to each argument.
inline constexpr const char* entry_symbol = "kiln.entry";

/// Marks a `kiln::Global`, and holds its symbol in the host's code.
inline constexpr const char* global_attribute = "kiln.global";
/// Marks such a variable that only the host writes.
inline constexpr const char* read_only_attribute = "kiln.read_only";
/// Marks a variable in shared memory. One that is only declared is the dynamic part.
inline constexpr const char* shared_attribute = "kiln.shared";
/// Holds the most threads that a function is launched with.
inline constexpr const char* max_threads_attribute = "kiln.max_threads";

struct Substitution {
  const llvm::Function* placeholder = nullptr;
  const llvm::Function* replacement = nullptr;
};

/// Copies `entry` and all it reaches to a module of their own. Static initialisers stay behind.
std::unique_ptr<llvm::Module> extract_kernel(const llvm::Function& entry, Substitution substitution = {});

/// The same for all that a file offers to others, which keeps its names. Null if there is nothing.
std::unique_ptr<llvm::Module> extract_library(llvm::Module& file);

} // namespace kiln::compiler

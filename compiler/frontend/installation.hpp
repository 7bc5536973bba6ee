// Where Kiln's own files are. All are found from the executable, so the tree can be moved.
#pragma once

#include <filesystem>

namespace kiln::compiler {

inline std::filesystem::path executable_path() { return std::filesystem::read_symlink("/proc/self/exe"); }
inline std::filesystem::path installation_prefix() { return executable_path().parent_path().parent_path(); }
inline std::filesystem::path include_directory() { return installation_prefix() / "include"; }
inline std::filesystem::path library_directory() { return installation_prefix() / "lib"; }
/// Clang's own headers and run-time libraries.
inline std::filesystem::path resource_directory() { return library_directory() / "kiln" / "clang"; }

} // namespace kiln::compiler

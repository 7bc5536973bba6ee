// Where Kiln's own files are. All are found from the executable, so the tree can be moved.
#pragma once

#include <job/dependency.hpp>

#include <filesystem>

namespace kiln::compiler {

/// Kept, since the link changes if the file is replaced.
inline const std::filesystem::path& executable_path() {
  static const std::filesystem::path path = std::filesystem::read_symlink("/proc/self/exe");
  return path;
}

/// Holds while the file is the build that is running.
inline const Dependency& compiler_dependency() {
  static const Dependency dependency = [] {
    Dependency running = Dependency::observe("/proc/self/exe", Dependency::Aspect::build, true);
    running.path = executable_path();
    return running;
  }();
  return dependency;
}

inline std::filesystem::path installation_prefix() { return executable_path().parent_path().parent_path(); }
inline std::filesystem::path include_directory() { return installation_prefix() / "include"; }
inline std::filesystem::path library_directory() { return installation_prefix() / "lib"; }
/// Clang's own headers and run-time libraries.
inline std::filesystem::path resource_directory() { return library_directory() / "kiln" / "clang"; }

/// The GCC that Kiln was built with, whose standard library kernels use.
inline constexpr const char* gcc_directory = KILN_GCC_DIRECTORY;

/// For Clang's driver. On a machine without that GCC, it takes the newest in the system's folders.
inline std::string standard_library_flag() {
  return std::filesystem::exists(gcc_directory) ? std::string("--gcc-install-dir=") + gcc_directory
                                                : "-stdlib=libstdc++";
}

} // namespace kiln::compiler

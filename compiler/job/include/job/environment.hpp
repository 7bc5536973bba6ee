#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kiln {

/// A copy of the process's variables, for a thread of Kiln's own, which could not read them while the
/// application sets one.
class Environment {
public:
  Environment();
  /// From now on this thread reads the copy, which must outlive it.
  void use_in_this_thread();
  /// As `environ`.
  static char** variables();

private:
  std::vector<std::string> entries_;
  std::vector<char*> pointers_;
};

/// Empty if the variable is not set.
std::string setting(const char* variable);
/// Throws `Error` for anything but a whole number.
std::uint32_t number_setting(const char* variable, std::uint32_t by_default);

/// The values of the variables that decide where the compiler looks for headers and device libraries.
std::string search_settings();

} // namespace kiln

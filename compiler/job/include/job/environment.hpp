#pragma once

#include <cstdint>
#include <string>

namespace kiln {

/// Empty if the variable is not set.
std::string setting(const char* variable);
/// Throws `Error` for anything but a whole number.
std::uint32_t number_setting(const char* variable, std::uint32_t by_default);

/// The values of the variables that decide where the compiler looks for headers and device libraries.
std::string search_settings();

} // namespace kiln

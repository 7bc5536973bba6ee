#pragma once

#include <string_view>

namespace kiln::detail {

/// Writes a kernel's printf, laid out as `abi::Message` says, to stdout. Returns the number of characters.
int print_message(std::string_view message);

} // namespace kiln::detail

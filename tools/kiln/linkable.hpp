#pragma once

#include <string>

namespace kiln::tool {

/// An object file that hands `bundle` to the runtime when the program starts.
std::string linkable_object(const std::string& bundle);

} // namespace kiln::tool

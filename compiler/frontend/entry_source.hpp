#pragma once

#include <job/job.hpp>

#include <string>

namespace kiln::compiler {

/// The pragma that stands for the user's source in `entry_source`.
inline constexpr const char* source_pragma = "kiln_source";

/// `entry_source` includes this after Kiln's header, so that a macro such as `T` cannot break that.
inline constexpr const char* defines_header = "<defines>";
std::string defines_source(const std::vector<std::string>& defines);

/// C++ that instantiates the kernel for its types. Throws `CompileError` for a name or type that holds
/// anything but a name or type.
std::string entry_source(const SourceKernel& kernel);

} // namespace kiln::compiler

#pragma once

#include <job/job.hpp>

#include <string>

namespace kiln::compiler {

/// The pragma that stands for the user's source in `source_prefix`.
inline constexpr const char* source_pragma = "kiln_source";

/// `source_prefix` includes this after Kiln's header, so that a macro such as `T` cannot break that.
inline constexpr const char* defines_header = "<defines>";

/// Kiln's header, the defines and the user's source.
std::string source_prefix(Dialect dialect, bool with_defines = true);

/// C++ that instantiates the kernel for its types. Throws `CompileError` for a name or type that holds
/// anything but a name or type.
std::string entry_source(const SourceKernel& kernel, bool is_device_function);

} // namespace kiln::compiler

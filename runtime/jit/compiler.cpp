#include "jit/compiler.hpp"

#include "core/context.hpp"

#include <job/environment.hpp>
#include <kiln/error.hpp>

#include <fmt/core.h>

#include <dlfcn.h>

#include <cstring>
#include <filesystem>

namespace kiln::detail {
namespace {

/// Resolved as the library loads, since the loader may know it by a path relative to the working directory.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): only if memory runs out during loading
const char* const installed_compiler = []() noexcept -> const char* {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&compile_in_worker), &library);
  std::error_code ignored;
  return strdup(
      (std::filesystem::canonical(library.dli_fname, ignored).parent_path().parent_path() / "bin" / "kiln")
          .c_str());
}();

} // namespace

std::string compiler_path() {
  const std::string path = setting("KILN_COMPILER");
  return path.empty() || path == "off" ? installed_compiler : path;
}

std::string compiler_absence() {
  if (setting("KILN_COMPILER") == "off")
    return "KILN_COMPILER is off";
  const std::string path = compiler_path();
  return access(path.c_str(), X_OK) == 0
             ? ""
             : fmt::format("cannot start Kiln's compiler '{}': {}", path, last_error());
}

Image compile_in_worker(const Job& job, ContextState& context,
                        const std::optional<DriverAssembler>& assembler, const std::stop_token& stop) {
  if (const std::string absence = compiler_absence(); !absence.empty())
    throw CompileError(fmt::format("cannot compile {}: {}", job.description(), absence));
  return context.workers.compile({.job = job, .cache = context.cache(), .assembler = assembler},
                                 compiler_path(), stop);
}

} // namespace kiln::detail

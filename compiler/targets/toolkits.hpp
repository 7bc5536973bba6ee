// The files that come from NVIDIA's and AMD's toolkits. Each is looked for only when a kernel needs it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace kiln::compiler {

struct ToolkitFile {
  std::string description;
  /// What to tell a user who has none.
  std::string remedy;
  std::vector<std::filesystem::path> candidates;

  /// The first candidate that exists. Otherwise throws `CompileError` with `need` and every path tried.
  [[nodiscard]] std::filesystem::path find(std::string_view need) const;
};

ToolkitFile libdevice_file();
ToolkitFile ptxas_file();
ToolkitFile ocml_file();

} // namespace kiln::compiler

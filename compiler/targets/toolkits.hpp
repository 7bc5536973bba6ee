// The files that come from NVIDIA's and AMD's toolkits. Each is looked for only when a kernel needs it.
#pragma once

#include "passes/unit.hpp"

#include <filesystem>
#include <string>
#include <vector>

namespace kiln::compiler {

struct ToolkitFile {
  std::string description;
  /// What to tell a user who has none.
  std::string remedy;
  std::vector<std::filesystem::path> candidates;

  /// The first candidate that exists, or empty.
  [[nodiscard]] std::filesystem::path search() const;
  /// An error that names `need` and every path tried.
  [[nodiscard]] std::string absence(std::string_view need) const;
  /// Opens it as a library for `unit`, and notes all that the choice depended on. Throws `CompileError`.
  std::unique_ptr<llvm::Module> open(std::string_view need, Unit& unit) const;
};

ToolkitFile libdevice_file();
ToolkitFile ptxas_file();
ToolkitFile nvdisasm_file();
ToolkitFile ocml_file();

} // namespace kiln::compiler

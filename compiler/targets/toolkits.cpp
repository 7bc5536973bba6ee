#include "targets/toolkits.hpp"

#include "passes/library.hpp"
#include "targets/external_tools.hpp"

#include <kiln/error.hpp>

#include <fmt/core.h>

#include <cstdlib>
#include <initializer_list>

namespace kiln::compiler {
namespace {

using Names = std::initializer_list<const char*>;

/// Each of `files` under each root: first those that `variables` name, then the `usual` ones.
std::vector<std::filesystem::path> under_roots(Names variables, Names usual, Names files) {
  std::vector<std::filesystem::path> roots;
  for (const char* variable : variables)
    if (const char* root = std::getenv(variable); root && *root)
      roots.emplace_back(root);
  roots.insert(roots.end(), usual.begin(), usual.end());

  std::vector<std::filesystem::path> candidates;
  for (const std::filesystem::path& root : roots)
    for (const char* file : files)
      candidates.push_back(root / file);
  return candidates;
}

ToolkitFile cuda_file(std::string description, const char* file) {
  return {.description = std::move(description),
          .remedy = "install the CUDA toolkit, or set CUDA_HOME to it",
          .candidates = under_roots({"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"},
                                    {"/usr/local/cuda", "/opt/cuda", "/usr/lib/cuda", "/usr"}, {file})};
}

} // namespace

std::filesystem::path ToolkitFile::search() const {
  for (const std::filesystem::path& candidate : candidates)
    if (std::error_code unreadable; std::filesystem::is_regular_file(candidate, unreadable))
      return candidate;
  return {};
}

std::string ToolkitFile::absence(std::string_view need) const {
  std::string tried;
  for (const std::filesystem::path& candidate : candidates)
    tried += "\n  " + candidate.string();
  return fmt::format("{} needs {}; {}. Looked for:{}", need, description, remedy, tried);
}

std::unique_ptr<llvm::Module> ToolkitFile::open(std::string_view need, Unit& unit) const {
  const std::filesystem::path found = search();
  if (found.empty())
    throw CompileError(absence(need));
  for (auto skipped = candidates.begin(); *skipped != found; ++skipped)
    unit.dependencies.push_back(Dependency::observe(*skipped, Dependency::Aspect::type, true));
  std::unique_ptr<llvm::MemoryBuffer> bitcode = read_whole_file(found);
  unit.dependencies.push_back({.path = found, .seen = hash_bytes(bitcode->getBuffer()), .is_system = true});
  std::unique_ptr<llvm::Module> library = open_library(*bitcode, unit.module.getContext());
  library->setOwnedMemoryBuffer(std::move(bitcode));
  return library;
}

ToolkitFile libdevice_file() { return cuda_file("NVIDIA's libdevice", "nvvm/libdevice/libdevice.10.bc"); }

ToolkitFile ptxas_file() { return cuda_file("NVIDIA's ptxas", "bin/ptxas"); }

ToolkitFile nvdisasm_file() { return cuda_file("NVIDIA's nvdisasm", "bin/nvdisasm"); }

ToolkitFile ocml_file() {
  return {.description = "ROCm's device libraries",
          .remedy = "install ROCm or Debian's rocm-device-libs, or set ROCM_PATH",
          .candidates = under_roots({"ROCM_PATH", "CONDA_PREFIX"}, {"/opt/rocm", "/usr/lib/x86_64-linux-gnu"},
                                    {"amdgcn/bitcode/ocml.bc", "lib/amdgcn/bitcode/ocml.bc"})};
}

} // namespace kiln::compiler

#pragma once

#include <job/image.hpp>
#include <job/job.hpp>

#include <clang/Frontend/CompilerInstance.h>

#include <memory>
#include <string>
#include <vector>

namespace kiln::compiler {

/// One run of Clang over run-time source.
struct Parse {
  const SourceOptions& options;
  /// Generated C++, in which `source_pragma` stands for the file `path` with the content `text`.
  std::string main;
  std::string path;
  const std::string& text;
  /// A precompiled header to start from, or empty.
  llvm::StringRef precompiled = {};

  /// Without a `main`, it parses `source_prefix` alone, to be precompiled.
  [[nodiscard]] bool is_prefix() const { return main.empty(); }

  struct Result {
    bool has_errors = false;
    std::string diagnostics;
    std::vector<Dependency> dependencies;
  };

  using MakeConsumer = llvm::function_ref<std::unique_ptr<clang::ASTConsumer>(clang::CompilerInstance&)>;
  [[nodiscard]] Result run(MakeConsumer make_consumer) const;
};

} // namespace kiln::compiler

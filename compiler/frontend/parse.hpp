#pragma once

#include <job/encoding.hpp>
#include <job/image.hpp>
#include <job/job.hpp>

#include <clang/Frontend/CompilerInstance.h>

#include <memory>
#include <string>
#include <vector>

namespace kiln::compiler {

using Preambles = std::vector<std::shared_ptr<const Preamble>>;

/// One run of Clang over run-time source.
struct Parse {
  const SourceOptions& options;
  /// Generated C++, in which `source_pragma` stands for the file `path` with the content `text`.
  std::string main;
  std::string path;
  const std::string& text;
  /// Precompiled headers to start from. Each was made after those before it.
  Preambles precompiled = {};
  /// Whether it is to be precompiled.
  bool is_prefix = false;
  /// Whether a function goes without code unless a kernel reaches it.
  bool defines_on_demand = false;

  struct Result {
    bool has_errors = false;
    std::string diagnostics;
    std::vector<Dependency> dependencies;
  };

  using MakeConsumer = llvm::function_ref<std::unique_ptr<clang::ASTConsumer>(clang::CompilerInstance&)>;
  [[nodiscard]] Result run(MakeConsumer make_consumer) const;
};

} // namespace kiln::compiler

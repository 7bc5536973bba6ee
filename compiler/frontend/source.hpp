#pragma once

#include <job/disk_cache.hpp>
#include <job/image.hpp>
#include <job/job.hpp>

#include <memory>
#include <vector>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace kiln::compiler {

/// A kernel's portable IR, in memory.
struct ParsedKernel {
  std::string name;
  std::unique_ptr<llvm::Module> module;
  ArgumentMap arguments;
  std::vector<Dependency> dependencies;
  bool used_preamble = false;
  /// From `__launch_bounds__`, or zero.
  unsigned max_threads = 0;
  /// From `list_source`.
  std::vector<std::string> kernels = {};
};

/// Throws `CompileError` with Clang's diagnostics.
ParsedKernel parse_source(const SourceKernel& kernel, bool is_device_function, const CacheSettings& cache,
                          llvm::LLVMContext& context);

/// The same for the functions that `source` offers to kernels. The module is null if there are none.
ParsedKernel parse_library(const SourceText& source, const CacheSettings& cache, llvm::LLVMContext& context);

/// Gives only `kernels` and `dependencies`.
ParsedKernel list_source(const SourceText& source, const CacheSettings& cache, llvm::LLVMContext& context);

} // namespace kiln::compiler

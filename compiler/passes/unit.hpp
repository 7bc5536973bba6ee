#pragma once

#include <job/image.hpp>
#include <job/target.hpp>
#include <kiln/options.hpp>

#include <llvm/IR/Module.h>

#include <string>
#include <vector>

namespace kiln::compiler {

/// One kernel on its way through the pipeline.
struct Unit {
  llvm::Module& module;
  const Options& options;
  const Target& target;
  unsigned wave_size = 0;
  KernelInfo info;
  /// What one thread runs. `wrap_entry` makes it, and `lower_primitives` adds a parameter.
  llvm::Function* thread = nullptr;
  /// What a device cannot run. `validate` reports them together.
  std::vector<std::string> problems = {};
};

} // namespace kiln::compiler

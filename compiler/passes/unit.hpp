#pragma once

#include <job/build_flags.hpp>
#include <job/image.hpp>
#include <job/job.hpp>

#include <llvm/IR/Module.h>

#include <string>
#include <vector>

namespace kiln::compiler {

/// One kernel on its way through the pipeline.
struct Unit {
  llvm::Module& module;
  const Options& options;
  const Target& target;
  const Facts& facts;
  unsigned wave_size = 0;
  bool is_device_function = false;
  KernelInfo info;
  /// What one thread runs. `wrap_entry` makes it, and `lower_primitives` adds a parameter.
  llvm::Function* thread = nullptr;
  /// What a device cannot run. `validate` reports them together.
  std::vector<std::string> problems = {};
  Dependencies dependencies = {};
  Limits limits = {};
  BuildFlags flags = {};
  /// Whether all its writes are traced to its arguments, and none of its accesses is ordered or volatile.
  bool is_plain = false;
};

} // namespace kiln::compiler

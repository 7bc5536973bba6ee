// LLVM's own passes. This is the one file that pays for compiling the pass builder's headers.
#pragma once

#include <llvm/ADT/StringRef.h>

namespace llvm {
class Function;
class Module;
class TargetMachine;
} // namespace llvm

namespace kiln::compiler {

/// Runs a pipeline written as for `opt -passes=`. It may name `combine` (one round of instcombine),
/// `check-stream`, `version-checked-loops`, and `inline-eagerly`, which inlines bottom-up at a threshold fit
/// for kernels and tidies each function before its callers.
void run_passes(llvm::Module& module, llvm::StringRef pipeline, llvm::TargetMachine* machine = nullptr);

/// The same with function passes alone. These may also name `mark-short-loops` among loop passes, and
/// `prove-checks`.
void run_passes(llvm::Function& function, llvm::StringRef pipeline, llvm::TargetMachine& machine);

} // namespace kiln::compiler

// LLVM's code generators.
#pragma once

#include <llvm/Support/CodeGen.h>

#include <string>

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace kiln::compiler {

void initialize_llvm_targets();

/// Kept for the life of the process, since one takes milliseconds to set up.
llvm::TargetMachine& target_machine(const std::string& triple, const std::string& processor,
                                    const std::string& features);

std::string generate_code(llvm::Module& module, llvm::TargetMachine& machine, llvm::CodeGenFileType type);

/// For a moment with nothing else to do: builds the passes for another call like the last.
void prepare_code_generator();

} // namespace kiln::compiler

#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Support/MemoryBufferRef.h>

#include <memory>

namespace kiln::compiler {

/// Reads only the bitcode's symbols; a body is read when it is linked. `bitcode` must outlive the result.
std::unique_ptr<llvm::Module> open_library(llvm::MemoryBufferRef bitcode, llvm::LLVMContext& context);

/// Adds what `module` needs from `library`, as internal symbols.
void link_library(llvm::Module& module, std::unique_ptr<llvm::Module> library);

} // namespace kiln::compiler

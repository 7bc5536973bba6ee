#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Support/MemoryBufferRef.h>

#include <memory>
#include <string>
#include <vector>

namespace kiln::compiler {

/// Reads only the bitcode's symbols; a body is read when it is linked. `bitcode` must outlive the result.
std::unique_ptr<llvm::Module> open_library(llvm::MemoryBufferRef bitcode, llvm::LLVMContext& context);

/// Reads all of it now.
std::unique_ptr<llvm::Module> read_module(llvm::MemoryBufferRef bitcode, llvm::LLVMContext& context);

/// Adds what `module` needs from `library`, as internal symbols unless `stay_visible`.
void link_library(llvm::Module& module, std::unique_ptr<llvm::Module> library, bool stay_visible = false);

/// The symbols that `library` defines for others.
std::vector<std::string> exports_of(const llvm::Module& library);

} // namespace kiln::compiler

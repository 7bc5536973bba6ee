// CUDA and HIP source is C++ after <kiln/dialect/cuda.hpp>. This does what a header cannot.
#pragma once

#include <kiln/source.hpp>

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringRef.h>

namespace clang {
class ASTContext;
class Decl;
} // namespace clang

namespace llvm {
class Module;
}

namespace kiln::compiler {

/// What stands for the vendors' headers.
std::vector<SourceOptions::Header> dialect_headers();

/// Turns the marks that the header leaves on declarations into attributes, makes each variable a
/// `kiln::Global`, and makes a use of assembly a call that validation refuses.
void adapt_dialect(llvm::Module& module,
                   llvm::function_ref<const clang::Decl*(llvm::StringRef)> declaration_of);

/// The `__global__` functions that are defined, and need no template arguments to be named.
std::vector<std::string> list_kernels(clang::ASTContext& ast);

} // namespace kiln::compiler

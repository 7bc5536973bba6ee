#pragma once

#include <memory>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace kiln::compiler {

/// `devicelibs/overlay`, as for `link_library`.
std::unique_ptr<llvm::Module> open_overlay(llvm::LLVMContext& context);

} // namespace kiln::compiler

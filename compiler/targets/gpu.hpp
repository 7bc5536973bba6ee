#pragma once

#include "targets/code_target.hpp"

#include <llvm/IR/IRBuilder.h>

namespace kiln::compiler {

/// A target on which a kernel thread is a hardware thread.
class GpuTarget : public CodeTarget {
public:
  llvm::Function& add_kernel(Unit& unit) const final;

protected:
  /// With the calling convention and limits set, and one parameter that points to `parameters`.
  virtual llvm::Function& declare(Unit& unit, llvm::Type* parameters) const = 0;
  [[nodiscard]] virtual llvm::Intrinsic::ID thread_id(unsigned dimension) const = 0;
  [[nodiscard]] virtual llvm::Intrinsic::ID block_id(unsigned dimension) const = 0;
  virtual void create_barrier(llvm::IRBuilder<>& builder) const = 0;
};

} // namespace kiln::compiler

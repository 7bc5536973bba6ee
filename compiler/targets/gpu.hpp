#pragma once

#include "targets/code_target.hpp"

#include <llvm/IR/IRBuilder.h>

namespace kiln::compiler {

/// A target on which a kernel thread is a hardware thread.
class GpuTarget : public CodeTarget {
public:
  [[nodiscard]] bool has_hardware_waves() const final { return true; }
  void settle_arithmetic(Unit& unit) const final;
  llvm::Function& add_kernel(Unit& unit) const final;
  void specialize(Unit& unit) const final;

protected:
  /// With the calling convention and limits set, and one parameter that points to `parameters`.
  virtual llvm::Function& declare(Unit& unit, llvm::Type* parameters) const = 0;
  [[nodiscard]] virtual llvm::Intrinsic::ID thread_id(unsigned dimension) const = 0;
  [[nodiscard]] virtual llvm::Intrinsic::ID block_id(unsigned dimension) const = 0;
  /// For a device function, which has no launch header to read them from.
  virtual llvm::Value* create_block_size(llvm::IRBuilder<>& builder, unsigned dimension) const = 0;
  virtual llvm::Value* create_grid_size(llvm::IRBuilder<>& builder, unsigned dimension) const = 0;
  virtual llvm::Value* create_lane_id(llvm::IRBuilder<>& builder) const = 0;
  virtual void create_barrier(llvm::IRBuilder<>& builder) const = 0;
  virtual void create_pause(llvm::IRBuilder<>& builder) const = 0;
  virtual llvm::Value* create_shuffle(llvm::IRBuilder<>& builder, llvm::Value* value,
                                      llvm::Value* lane) const = 0;
  /// As wide as a wave.
  virtual llvm::Value* create_ballot(llvm::IRBuilder<>& builder, llvm::Value* vote) const = 0;

private:
  void lower_instructions(llvm::Module& module) const;
  void define(Unit& unit, llvm::Function& kernel) const;
};

} // namespace kiln::compiler

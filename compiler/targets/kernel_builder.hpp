// The parts of a kernel function that are the same on every target.
#pragma once

#include "passes/ir_utilities.hpp"
#include "passes/unit.hpp"

namespace kiln::compiler {

inline constexpr unsigned global_address_space = 1;
inline constexpr unsigned shared_address_space = 3;

class KernelBuilder : public llvm::IRBuilder<> {
public:
  /// Starts the body of `kernel`, whose first parameter points to the `abi::LaunchHeader`.
  KernelBuilder(Unit& unit, llvm::Function& kernel);

  [[nodiscard]] StructAccess header() { return {*this, header_}; }
  /// The `ThreadContext`, in which the target stores the ids and the shared memory.
  [[nodiscard]] StructAccess context() { return {*this, context_}; }

  void return_unless(llvm::Value* condition);
  /// An array of no bytes, declared and not defined, is the launch's dynamic shared memory.
  llvm::Value* shared_memory(std::uint32_t bytes, const char* name);
  /// Where each thread runs the kernel once. An independent thread that is not wanted returns.
  void set_ids(unsigned dimension, llvm::Value* thread, llvm::Value* block);
  /// Calls the thread, with `extra` after its arguments and context. `finish` inlines the call.
  llvm::CallInst* call_thread(llvm::ArrayRef<llvm::Value*> extra = {});
  void finish();

  llvm::BasicBlock* create_block() { return llvm::BasicBlock::Create(getContext(), "", &kernel_); }

private:
  Unit& unit_;
  llvm::Function& kernel_;
  llvm::Value* header_ = nullptr;
  llvm::Value* arguments_ = nullptr;
  llvm::Value* context_ = nullptr;
  llvm::BasicBlock* exit_ = nullptr;
};

/// Declares a kernel that takes one pointer in each of `address_spaces`.
llvm::Function& declare_kernel(llvm::Module& module, llvm::ArrayRef<unsigned> address_spaces);

} // namespace kiln::compiler

#pragma once

#include "passes/ir_utilities.hpp"
#include "passes/primitives.hpp"

#include <llvm/Transforms/Utils/Local.h>

namespace kiln::compiler {

/// The operands of `kiln_fail`.
struct FailureCall {
  enum Operand : std::uint8_t { message_operand, detail_operand, kinds_operand, first_value };

  std::string message;
  llvm::Value* detail = nullptr;
  std::string kinds = {};
  std::vector<llvm::Value*> values = {};

  /// Puts the failure in the place of `instruction` and of the rest of its block.
  void replace(llvm::Instruction& instruction) const {
    llvm::IRBuilder<> builder(&instruction);
    std::vector<llvm::Value*> operands{builder.CreateGlobalString(message),
                                       detail ? detail : llvm::ConstantPointerNull::get(builder.getPtrTy()),
                                       builder.CreateGlobalString(kinds)};
    llvm::append_range(operands, values);
    operands.resize(first_value + abi::failure_values, builder.getInt64(0));
    call_named(builder, primitive::fail, builder.getVoidTy(), operands)
        ->getCalledFunction()
        ->setDoesNotReturn();
    llvm::changeToUnreachable(&instruction);
  }
};

} // namespace kiln::compiler

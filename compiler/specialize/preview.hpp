#pragma once

#include "passes/argument_loads.hpp"
#include "passes/checks.hpp"
#include "passes/ir_utilities.hpp"
#include "passes/unit.hpp"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/Analysis/ValueTracking.h>

namespace kiln::compiler {

/// Computes copies of the kernel's values before it starts.
class Preview {
public:
  Preview(const Unit& unit, llvm::IRBuilder<>& builder) : unit_(unit), builder_(builder) {}

  /// Null for a value that depends on memory or on the path taken.
  llvm::Value* of(llvm::Value* value) {
    auto* instruction = llvm::dyn_cast<llvm::Instruction>(value);
    if (!instruction)
      return value;
    if (const auto known = copies_.find(value); known != copies_.end())
      return known->second;
    llvm::Value* copy = make(*instruction);
    return copies_[value] = copy;
  }

  /// From now on it also reads Spans that nothing writes, at addresses that it could compute so far.
  /// `require` is given the conditions under which that is safe, and must then move on to a new block.
  void allow_loads(const Checks& wanted, llvm::function_ref<void(llvm::ArrayRef<llvm::Value*>)> require) {
    llvm::MapVector<llvm::LoadInst*, llvm::Value*> addresses;
    std::vector<llvm::Value*> conditions;
    for (const auto& [comparison, expected] : wanted)
      for (llvm::Value* operand : comparison->operands()) {
        while (llvm::isa<llvm::CastInst>(operand))
          operand = llvm::cast<llvm::CastInst>(operand)->getOperand(0);
        if (auto* load = llvm::dyn_cast<llvm::LoadInst>(operand); load && !addresses.contains(load))
          if (llvm::Value* address = address_within_span(*load, conditions))
            addresses[load] = address;
      }
    require(conditions);
    for (auto copy = copies_.begin(); copy != copies_.end(); ++copy)
      if (!copy->second)
        copies_.erase(copy);
    for (const auto& [load, address] : addresses) {
      auto* copy = builder_.Insert(llvm::cast<llvm::LoadInst>(load->clone()));
      copy->setAlignment(
          llvm::commonAlignment(load->getAlign(), load->getDataLayout().getTypeStoreSize(load->getType())));
      copy->dropUBImplyingAttrsAndMetadata();
      copy->copyMetadata(*load, llvm::LLVMContext::MD_invariant_load);
      copy->setOperand(0, address);
      loads.emplace_back(load, copies_[load] = copy);
    }
  }

  /// Each with its copy.
  std::vector<std::pair<llvm::LoadInst*, llvm::Value*>> loads;

private:
  llvm::Value* make(llvm::Instruction& instruction) {
    const bool is_free =
        llvm::isa<llvm::LoadInst>(instruction)
            ? parameter_offset(&instruction, unit_.info).has_value()
            : llvm::isSafeToSpeculativelyExecute(&instruction, nullptr, nullptr, nullptr, nullptr, false) &&
                  !llvm::isa<llvm::FreezeInst>(instruction);
    if (!is_free ||
        !llvm::all_of(instruction.operands(), [this](llvm::Value* operand) { return of(operand); }))
      return nullptr;
    llvm::Instruction* copy = instruction.clone();
    copy->dropUBImplyingAttrsAndMetadata({llvm::LLVMContext::MD_invariant_load});
    for (llvm::Use& operand : copy->operands())
      operand = of(operand);
    return builder_.Insert(copy);
  }

  llvm::Value* address_within_span(llvm::LoadInst& load, std::vector<llvm::Value*>& conditions) {
    llvm::Value* base = llvm::getUnderlyingObject(load.getPointerOperand(), 0);
    const auto span = llvm::find_if(unit_.info.arguments.fields, [&](const Field& field) {
      return field.type.value.kind == Kind::span && argument_offset(base, unit_.info) == field.offset;
    });
    const std::uint64_t bytes = load.getDataLayout().getTypeStoreSize(load.getType());
    if (span == unit_.info.arguments.fields.end() ||
        !load.hasMetadata(llvm::LLVMContext::MD_invariant_load) || bytes != span->type.element.size)
      return nullptr;
    llvm::Value* offset = offset_from(base, load.getPointerOperand());
    if (!offset)
      return nullptr;
    auto* data = llvm::cast<llvm::LoadInst>(of(base));
    llvm::Value* size = StructAccess(builder_, data->getPointerOperand()).u64(sizeof(void*));
    llvm::Value* index = builder_.CreateFreeze(builder_.CreateUDiv(offset, builder_.getInt64(bytes)));
    conditions.push_back(builder_.CreateICmpULT(index, size));
    conditions.push_back(builder_.CreateIsNull(builder_.CreateURem(offset, builder_.getInt64(bytes))));
    return builder_.CreateGEP(llvm::ArrayType::get(builder_.getInt8Ty(), bytes), data, index);
  }

  llvm::Value* offset_from(llvm::Value* base, llvm::Value* address) {
    if (address == base)
      return builder_.getInt64(0);
    auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(address);
    llvm::Value* before = step && of(step) ? offset_from(base, step->getPointerOperand()) : nullptr;
    return before ? builder_.CreateAdd(before, llvm::emitGEPOffset(&builder_, step->getDataLayout(),
                                                                   llvm::cast<llvm::User>(of(step)), true))
                  : nullptr;
  }

  const Unit& unit_;
  llvm::IRBuilder<>& builder_;
  llvm::DenseMap<llvm::Value*, llvm::Value*> copies_;
};

} // namespace kiln::compiler

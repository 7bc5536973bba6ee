// LLVM derives field offsets from the data layout, and AMD's aligns __int128 less than the host's does, so
// merely setting it would move fields. Whatever has a type that would change is first restated in bytes.
#include "passes/ir_utilities.hpp"
#include "passes/passes.hpp"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/ReplaceConstant.h>

namespace kiln::compiler {
namespace {

class LayoutPinner {
public:
  LayoutPinner(llvm::Module& module, const llvm::DataLayout& target)
      : module_(module), host_(module.getDataLayout()), target_(target) {}

  void run() {
    std::vector<llvm::Constant*> globals;
    for (llvm::GlobalVariable& global : module_.globals()) {
      globals.push_back(&global);
      global.setAlignment(host_.getPreferredAlign(&global));
      global.replaceInitializer(repack(global.getInitializer()));
    }
    llvm::convertUsersOfConstantsToInstructions(globals);

    for (llvm::Instruction* instruction : instructions_of<llvm::Instruction>(module_)) {
      if (auto* element = llvm::dyn_cast<llvm::GetElementPtrInst>(instruction);
          element && moves(element->getSourceElementType())) {
        llvm::IRBuilder<> builder(element);
        llvm::Value* offset = llvm::emitGEPOffset(&builder, host_, element);
        replace_and_erase(*element, builder.CreatePtrAdd(element->getPointerOperand(), offset, "",
                                                         element->getNoWrapFlags()));
      } else if (auto* local = llvm::dyn_cast<llvm::AllocaInst>(instruction)) {
        local->setAllocatedType(pinned(local->getAllocatedType()));
      } else if (auto* call = llvm::dyn_cast<llvm::CallInst>(instruction)) {
        call->setAttributes(pinned(call->getAttributes(), call->arg_size()));
      }
    }
    for (llvm::Function& function : module_)
      function.setAttributes(pinned(function.getAttributes(), function.arg_size()));
  }

private:
  [[nodiscard]] bool moves(llvm::Type* type) const {
    if (host_.getTypeAllocSize(type) != target_.getTypeAllocSize(type))
      return true;
    if (auto* record = llvm::dyn_cast<llvm::StructType>(type))
      if (host_.getStructLayout(record)->getMemberOffsets() !=
          target_.getStructLayout(record)->getMemberOffsets())
        return true;
    return llvm::any_of(type->subtypes(), [this](llvm::Type* member) { return moves(member); });
  }

  [[nodiscard]] llvm::Type* bytes(std::uint64_t count) const {
    return llvm::ArrayType::get(llvm::Type::getInt8Ty(module_.getContext()), count);
  }
  [[nodiscard]] llvm::Type* pinned(llvm::Type* type) const {
    return moves(type) ? bytes(host_.getTypeAllocSize(type)) : type;
  }

  [[nodiscard]] llvm::AttributeList pinned(llvm::AttributeList attributes, std::size_t parameters) const {
    for (unsigned index = llvm::AttributeList::FirstArgIndex; index <= parameters; ++index)
      for (const auto kind : {llvm::Attribute::ByVal, llvm::Attribute::StructRet})
        if (const llvm::Attribute attribute = attributes.getAttributeAtIndex(index, kind);
            attribute.isValid())
          attributes = attributes.replaceAttributeTypeAtIndex(module_.getContext(), index, kind,
                                                              pinned(attribute.getValueAsType()));
    return attributes;
  }

  /// The same bytes as a packed struct with its padding spelled out.
  llvm::Constant* repack(llvm::Constant* value) const {
    llvm::Type* type = value->getType();
    if (!type->isAggregateType() || !moves(type))
      return value;
    auto* record = llvm::dyn_cast<llvm::StructType>(type);
    std::vector<llvm::Constant*> members;
    std::uint64_t end = 0;
    const auto pad_to = [&](std::uint64_t offset) {
      if (offset > end)
        members.push_back(llvm::Constant::getNullValue(bytes(offset - end)));
    };
    for (unsigned index = 0; llvm::Constant* member = value->getAggregateElement(index); ++index) {
      const std::uint64_t size = host_.getTypeAllocSize(member->getType());
      const std::uint64_t offset =
          record ? host_.getStructLayout(record)->getElementOffset(index).getFixedValue() : index * size;
      pad_to(offset);
      members.push_back(repack(member));
      end = offset + target_.getTypeAllocSize(members.back()->getType());
    }
    pad_to(host_.getTypeAllocSize(type));
    return llvm::ConstantStruct::getAnon(module_.getContext(), members, true);
  }

  llvm::Module& module_;
  const llvm::DataLayout& host_;
  const llvm::DataLayout& target_;
};

} // namespace

void change_layout(Unit& unit, const llvm::DataLayout& layout) {
  if (layout != unit.module.getDataLayout())
    LayoutPinner(unit.module, layout).run();
  unit.module.setDataLayout(layout);
}

} // namespace kiln::compiler

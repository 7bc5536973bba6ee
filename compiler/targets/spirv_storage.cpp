// Until here a pointer of address space zero could point anywhere. In SPIR-V that space is a thread's own
// variables. Its pointers also have types, which LLVM has to guess, so memory is reduced to bytes and
// numbers.
#include "targets/spirv.hpp"

#include "passes/argument_loads.hpp"
#include "passes/ir_utilities.hpp"
#include "targets/kernel_builder.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/LowerMemIntrinsics.h>

namespace kiln::compiler::spirv {
namespace {

constexpr unsigned generic_address_space = 4;

/// Calls `action` with the offset of each part of `type` that is no aggregate, and the way to it.
void for_each_part(llvm::Type* type, const llvm::DataLayout& layout,
                   llvm::function_ref<void(llvm::Type*, std::uint64_t, llvm::ArrayRef<unsigned>)> action,
                   std::uint64_t offset = 0, const std::vector<unsigned>& path = {}) {
  if (!type->isAggregateType()) {
    action(type, offset, path);
    return;
  }
  auto* record = llvm::dyn_cast<llvm::StructType>(type);
  std::vector<unsigned> inner = path;
  inner.push_back(0);
  for (unsigned& index = inner.back();
       index < (record ? record->getNumElements() : type->getArrayNumElements()); ++index) {
    llvm::Type* part = record ? record->getElementType(index) : type->getArrayElementType();
    for_each_part(part, layout, action,
                  offset + (record ? layout.getStructLayout(record)->getElementOffset(index)
                                   : index * layout.getTypeAllocSize(part)),
                  inner);
  }
}

/// A constant that holds addresses is built by each thread. Any other becomes bytes in global memory.
/// Returns the thread's copy, or null.
llvm::Value* place_constant(llvm::GlobalVariable& global, llvm::Function& kernel) {
  const llvm::DataLayout& layout = kernel.getDataLayout();
  llvm::IRBuilder<> builder(&kernel.getEntryBlock(), kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  llvm::Constant* value = global.getInitializer();
  global.setInitializer(nullptr);
  if (std::optional<std::string> bytes = bytes_of(value, layout)) {
    llvm::Constant* text = llvm::ConstantDataArray::getString(kernel.getContext(), *bytes, bytes->empty());
    auto* moved = new llvm::GlobalVariable(*kernel.getParent(), text->getType(), true,
                                           llvm::GlobalValue::InternalLinkage, text, "constant", nullptr,
                                           llvm::GlobalValue::NotThreadLocal, global_address_space);
    moved->setAlignment(global.getAlign());
    global.replaceAllUsesWith(llvm::ConstantExpr::getAddrSpaceCast(moved, global.getType()));
    return nullptr;
  }
  llvm::Value* copy = create_local(builder, layout.getTypeAllocSize(value->getType()),
                                   global.getAlign().valueOrOne().value());
  for_each_part(value->getType(), layout,
                [&](llvm::Type* /*type*/, std::uint64_t offset, llvm::ArrayRef<unsigned> path) {
                  builder.CreateAlignedStore(builder.CreateExtractValue(value, path),
                                             builder.CreatePtrAdd(copy, builder.getInt64(offset)),
                                             llvm::commonAlignment(global.getAlign().valueOrOne(), offset));
                });
  return copy;
}

void place_constants(llvm::Function& kernel) {
  std::vector<std::pair<llvm::GlobalVariable*, llvm::Value*>> copies;
  for (llvm::GlobalVariable& global : kernel.getParent()->globals())
    if (global.getAddressSpace() == 0)
      copies.emplace_back(&global, place_constant(global, kernel));
  for (const auto& [global, copy] : copies) {
    replace_with_query(*global, [&](llvm::IRBuilder<>& /*builder*/) { return copy; });
    global->removeDeadConstantUsers();
    global->eraseFromParent();
  }
}

void split_aggregate_access(llvm::Instruction& access) {
  llvm::IRBuilder<> builder(&access);
  llvm::Value* loaded = llvm::PoisonValue::get(access.getAccessType());
  for_each_part(
      access.getAccessType(), access.getDataLayout(),
      [&](llvm::Type* type, std::uint64_t offset, llvm::ArrayRef<unsigned> path) {
        llvm::Value* address =
            builder.CreatePtrAdd(llvm::getLoadStorePointerOperand(&access), builder.getInt64(offset));
        const llvm::Align alignment = llvm::commonAlignment(llvm::getLoadStoreAlignment(&access), offset);
        if (llvm::isa<llvm::LoadInst>(access))
          loaded =
              builder.CreateInsertValue(loaded, builder.CreateAlignedLoad(type, address, alignment), path);
        else
          builder.CreateAlignedStore(builder.CreateExtractValue(access.getOperand(0), path), address,
                                     alignment);
      });
  if (!access.use_empty())
    access.replaceAllUsesWith(loaded);
  access.eraseFromParent();
}

void expand_blocks_of_memory(llvm::Function& kernel) {
  const llvm::TargetTransformInfo costs(kernel.getDataLayout());
  for (llvm::Instruction* instruction : instructions_of<llvm::Instruction>(kernel))
    if (auto* move = llvm::dyn_cast<llvm::MemMoveInst>(instruction)) {
      llvm::expandMemMoveAsLoop(move, costs);
      move->eraseFromParent();
    } else if (auto* fill = llvm::dyn_cast<llvm::MemSetInst>(instruction)) {
      llvm::expandMemSetAsLoop(fill);
      fill->eraseFromParent();
    } else if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction) &&
               instruction->getAccessType()->isAggregateType()) {
      split_aggregate_access(*instruction);
    }
}

void reduce_to_bytes(llvm::Instruction& instruction, const KernelInfo& info) {
  llvm::IRBuilder<> builder(&instruction);
  const auto number = [&](llvm::Value* pointer) {
    return builder.CreatePtrToInt(pointer, builder.getInt64Ty());
  };
  if (auto* element = llvm::dyn_cast<llvm::GetElementPtrInst>(&instruction)) {
    replace_and_erase(
        instruction,
        builder.CreatePtrAdd(element->getPointerOperand(),
                             llvm::emitGEPOffset(&builder, instruction.getDataLayout(), element, true)));
  } else if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
             load && load->getType()->isPointerTy()) {
    // A launch can only pass addresses in global memory.
    llvm::Type* type =
        parameter_offset(load, info) ? builder.getPtrTy(global_address_space) : load->getType();
    llvm::Value* bits = builder.CreateAlignedLoad(builder.getInt64Ty(), load->getPointerOperand(),
                                                  load->getAlign(), load->isVolatile());
    replace_and_erase(instruction,
                      builder.CreateAddrSpaceCast(builder.CreateIntToPtr(bits, type), load->getType()));
  } else if (llvm::isa<llvm::StoreInst>(instruction) && instruction.getOperand(0)->getType()->isPointerTy()) {
    instruction.setOperand(0, number(instruction.getOperand(0)));
  } else if (auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(&instruction);
             comparison && comparison->getOperand(0)->getType()->isPointerTy()) {
    replace_and_erase(instruction,
                      builder.CreateICmp(comparison->getPredicate(), number(comparison->getOperand(0)),
                                         number(comparison->getOperand(1))));
  } else if (auto* local = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
    const std::uint64_t bytes =
        local->getAllocationSize(instruction.getDataLayout()).value_or(llvm::TypeSize::getZero());
    local->setAllocatedType(llvm::ArrayType::get(builder.getInt8Ty(), std::max<std::uint64_t>(bytes, 1)));
    local->setOperand(0, builder.getInt32(1));
  }
}

class GenericTypes final : public llvm::ValueMapTypeRemapper {
public:
  llvm::Type* remapType(llvm::Type* type) override {
    if (type->isPointerTy() && type->getPointerAddressSpace() == 0)
      return llvm::PointerType::get(type->getContext(), generic_address_space);
    auto* record = llvm::dyn_cast<llvm::StructType>(type);
    if (!record || !record->isLiteral())
      return type;
    return llvm::StructType::get(
        type->getContext(),
        llvm::map_to_vector(record->elements(), [this](llvm::Type* part) { return remapType(part); }),
        record->isPacked());
  }
};

/// An intrinsic's name has its address spaces in it.
void redeclare(llvm::CallInst& call) {
  llvm::Function* callee =
      call.getCalledFunction() ? nullptr : llvm::dyn_cast<llvm::Function>(call.getCalledOperand());
  if (!callee)
    return;
  llvm::IRBuilder<> builder(&call);
  if (callee->isIntrinsic()) {
    replace_and_erase(call, builder.CreateIntrinsic(call.getType(), callee->getIntrinsicID(),
                                                    llvm::to_vector_of<llvm::Value*>(call.args())));
    return;
  }
  llvm::Function* generic =
      llvm::Function::Create(call.getFunctionType(), callee->getLinkage(), "", callee->getParent());
  generic->takeName(callee);
  callee->replaceAllUsesWith(generic);
}

void make_pointers_generic(llvm::Function& kernel) {
  const std::vector<llvm::Instruction*> instructions = instructions_of<llvm::Instruction>(kernel);
  GenericTypes types;
  llvm::ValueToValueMapTy casts;
  const auto cast = [&](llvm::Value* own, llvm::BasicBlock::iterator place) {
    casts[own] = new llvm::AddrSpaceCastInst(own, types.remapType(own->getType()), "", place);
  };
  const llvm::BasicBlock::iterator start = kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
  if (kernel.getArg(0)->hasByValAttr())
    cast(kernel.getArg(0), start);
  for (llvm::AllocaInst* local : instructions_of<llvm::AllocaInst>(kernel)) {
    local->moveBefore(kernel.getEntryBlock().begin());
    cast(local, start);
  }
  for (llvm::Instruction* instruction : instructions)
    if (!llvm::isa<llvm::AllocaInst>(instruction))
      llvm::RemapInstruction(instruction, casts, llvm::RF_IgnoreMissingLocals | llvm::RF_NoModuleLevelChanges,
                             &types);
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(kernel))
    redeclare(*call);
}

} // namespace

void assign_storage(Unit& unit, llvm::Function& kernel) {
  place_constants(kernel);
  expand_blocks_of_memory(kernel);
  for (llvm::Instruction* instruction : instructions_of<llvm::Instruction>(kernel))
    reduce_to_bytes(*instruction, unit.info);
  // LLVM's back end takes few expressions that are constant.
  const auto globals = llvm::to_vector_of<llvm::Constant*>(llvm::make_pointer_range(unit.module.globals()));
  llvm::convertUsersOfConstantsToInstructions(globals);
  for (llvm::GetElementPtrInst* element : instructions_of<llvm::GetElementPtrInst>(kernel))
    if (!element->getSourceElementType()->isIntegerTy(8))
      reduce_to_bytes(*element, unit.info);
  make_pointers_generic(kernel);
}

} // namespace kiln::compiler::spirv

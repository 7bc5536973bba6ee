#include "targets/device_function.hpp"

#include <job/abi.hpp>

#include <llvm/IR/DebugInfoMetadata.h>

namespace kiln::compiler {
namespace {

/// Null for what passes by pointer.
llvm::Type* register_type(const Layout& layout, llvm::IRBuilder<>& builder) {
  if (layout.kind == Kind::pointer)
    return builder.getPtrTy();
  if (layout.kind == Kind::floating_point && layout.size == sizeof(float))
    return builder.getFloatTy();
  if (layout.kind == Kind::floating_point && layout.size == sizeof(double))
    return builder.getDoubleTy();
  const bool is_integer = layout.kind == Kind::boolean || layout.kind == Kind::signed_integer ||
                          layout.kind == Kind::unsigned_integer;
  return is_integer && layout.size <= sizeof(std::uint64_t) ? builder.getIntNTy(layout.size * 8) : nullptr;
}

} // namespace

llvm::Function& wrap_as_device_function(Unit& unit, llvm::Function& kernel, FillHeader fill_header) {
  llvm::IRBuilder<> builder(unit.module.getContext());
  const ArgumentMap& map = unit.info.arguments;
  const Layout result = map.fields.front().type.element;
  llvm::Type* const returned = register_type(result, builder);
  const bool has_result_pointer = !returned && result.kind != Kind::unknown;
  const auto parameters = llvm::drop_begin(map.parameters);

  std::vector<llvm::Type*> types(has_result_pointer ? 1 : 0, builder.getPtrTy());
  for (const Parameter& parameter : parameters) {
    llvm::Type* type = register_type(parameter.type.value, builder);
    types.push_back(type ? type : builder.getPtrTy());
  }
  llvm::Function* function =
      llvm::Function::Create(llvm::FunctionType::get(returned ? returned : builder.getVoidTy(), types, false),
                             llvm::GlobalValue::ExternalLinkage, "kiln.function", unit.module);
  function->setDoesNotThrow();
  function->setConvergent();
  if (returned && result.size < sizeof(int))
    function->addRetAttr(result.kind == Kind::signed_integer ? llvm::Attribute::SExt : llvm::Attribute::ZExt);

  builder.SetInsertPoint(llvm::BasicBlock::Create(builder.getContext(), "", function));
  llvm::Value* memory = create_local(builder, abi::parameter_bytes(map.size), abi::argument_alignment);
  builder.CreateMemSet(memory, builder.getInt8(0), sizeof(abi::LaunchHeader),
                       llvm::Align(abi::argument_alignment));
  fill_header(builder, {builder, memory});
  const StructAccess block(builder, StructAccess(builder, memory).address(sizeof(abi::LaunchHeader)));
  llvm::Argument* argument = function->arg_begin();
  llvm::Value* slot = has_result_pointer ? static_cast<llvm::Value*>(argument++)
                                         : create_local(builder, sizeof(double), alignof(double));
  block.store(slot, map.parameters.front().offset);
  for (const Parameter& parameter : parameters)
    if (register_type(parameter.type.value, builder))
      block.store(argument++, parameter.offset);
    else
      builder.CreateMemCpy(block.address(parameter.offset), llvm::Align(1), argument++, llvm::Align(1),
                           parameter.type.value.size);

  llvm::CallInst* call = builder.CreateCall(&kernel, memory);
  if (returned)
    builder.CreateRet(builder.CreateLoad(returned, slot));
  else
    builder.CreateRetVoid();
  // The function takes the kernel's place in the line tables.
  inline_call(*call);
  llvm::DISubprogram* description = kernel.getSubprogram();
  kernel.eraseFromParent();
  function->setSubprogram(description);
  return *function;
}

} // namespace kiln::compiler

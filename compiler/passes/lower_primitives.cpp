#include "passes/call_chain.hpp"
#include "passes/ir_utilities.hpp"
#include "passes/lower_failures.hpp"
#include "passes/passes.hpp"
#include "passes/primitives.hpp"

#include <fmt/core.h>
#include <llvm/IR/AttributeMask.h>
#include <llvm/IR/MDBuilder.h>

#include <limits>

namespace kiln::compiler {
namespace {

void note_launch_requirements(Unit& unit) {
  for (const llvm::StringRef name : primitive::block_operations)
    if (const std::vector<llvm::CallInst*> calls = calls_to(unit.module, name); !calls.empty()) {
      const Frame frame = user_frame(*calls.back());
      unit.info.block_operation =
          fmt::format("kiln::{} at {}:{}", std::string_view(name.split('_').second), frame.file, frame.line);
      return;
    }
  unit.info.guarded_dimensions[0] = true;
  for (const llvm::StringRef name : {primitive::global_id, primitive::narrow_global_id})
    for (const llvm::CallInst* call : calls_to(unit.module, name)) {
      const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(call->getArgOperand(0));
      for (const unsigned dimension : llvm::seq(3U))
        unit.info.guarded_dimensions[dimension] |= !constant || constant->getZExtValue() == dimension;
    }
}

/// What no longer holds of a function once it reads a context, and returns when it fails.
template <class FunctionOrCall> void drop_promises(FunctionOrCall& function) {
  llvm::AttributeMask promises;
  promises.addAttribute(llvm::Attribute::Memory).addAttribute(llvm::Attribute::NoReturn);
  function.removeFnAttrs(promises);
  function.removeRetAttrs(llvm::AttributeFuncs::getUBImplyingAttributes());
}

/// Gives a context parameter to each function that needs one, and returns the calls that pass it on.
std::vector<llvm::CallInst*> add_context_parameters(Unit& unit) {
  std::vector<llvm::StringRef> users(primitive::queries.begin(), primitive::queries.end());
  llvm::append_range(users, primitive::failures);
  FunctionSet needing = functions_reaching(unit.module, users);
  needing.insert(unit.thread);

  llvm::Type* pointer = llvm::PointerType::getUnqual(unit.module.getContext());
  const bool pointers_take_context =
      llvm::any_of(needing, [](const llvm::Function* function) { return function->hasAddressTaken(); });
  std::vector<llvm::CallInst*> calls = instructions_of<llvm::CallInst>(unit.module);
  llvm::erase_if(calls, [&](const llvm::CallInst* call) {
    return call->isIndirectCall() ? !pointers_take_context : !needing.contains(call->getCalledFunction());
  });

  for (llvm::Function* function : needing) {
    const bool is_thread = function == unit.thread;
    llvm::Function& extended = append_parameters(*function, pointer);
    drop_promises(extended);
    if (is_thread)
      unit.thread = &extended;
  }
  unit.thread->addParamAttr(1, llvm::Attribute::NoAlias);

  for (llvm::CallInst*& call : calls) {
    llvm::SmallVector<llvm::Value*> arguments(call->args());
    arguments.push_back(context_of(*call->getFunction()));
    llvm::SmallVector<llvm::Type*> types;
    for (const llvm::Value* argument : arguments)
      types.push_back(argument->getType());
    llvm::CallInst* extended = llvm::IRBuilder<>(call).CreateCall(
        llvm::FunctionType::get(call->getType(), types, false), call->getCalledOperand(), arguments);
    extended->setAttributes(call->getAttributes());
    extended->setCallingConv(call->getCallingConv());
    drop_promises(*extended);
    replace_and_erase(*std::exchange(call, extended), extended);
  }
  return calls;
}

/// Picks from an array of three by the call's operand. Dimensions past z have one thread, whose id is zero.
llvm::Value* by_dimension(llvm::IRBuilder<>& builder, const llvm::CallInst& call, const StructAccess& source,
                          std::size_t offset, std::uint64_t lowest, std::uint64_t highest) {
  const unsigned bits = call.getType()->getIntegerBitWidth();
  llvm::Value* result = builder.getIntN(bits, lowest);
  for (const unsigned dimension : llvm::seq(3U)) {
    llvm::Value* is_this = builder.CreateICmpEQ(call.getArgOperand(0), builder.getInt32(dimension));
    if (is_this == builder.getFalse())
      continue;
    llvm::LoadInst* value = source.load(call.getType(), offset, dimension);
    value->setMetadata(llvm::LLVMContext::MD_range,
                       llvm::MDBuilder(call.getContext())
                           .createRange(llvm::APInt(bits, lowest), llvm::APInt(bits, highest) + 1));
    result = is_this == builder.getTrue() ? value : builder.CreateSelect(is_this, value, result);
  }
  return result;
}

llvm::Value* answer(llvm::CallInst& call, llvm::StringRef query) {
  constexpr std::uint64_t max_blocks = std::numeric_limits<std::int32_t>::max();
  llvm::IRBuilder<> builder(&call);
  const StructAccess thread(builder, context_of(*call.getFunction()));
  if (query == primitive::global_id)
    return by_dimension(builder, call, thread, offsetof(ThreadContext, global_id), 0,
                        std::numeric_limits<std::int64_t>::max());
  if (query == primitive::narrow_global_id)
    return by_dimension(builder, call, thread, offsetof(ThreadContext, narrow_global_id), 0,
                        std::numeric_limits<std::uint32_t>::max());
  if (query == primitive::thread_id)
    return by_dimension(builder, call, thread, offsetof(ThreadContext, thread_id), 0,
                        abi::max_block_threads - 1);
  if (query == primitive::block_id)
    return by_dimension(builder, call, thread, offsetof(ThreadContext, block_id), 0, max_blocks - 1);
  if (query == primitive::shared)
    return builder.CreateInBoundsPtrAdd(thread.pointer(offsetof(ThreadContext, static_shared)),
                                        call.getArgOperand(0));
  if (query == primitive::lane_id)
    return thread.u32(offsetof(ThreadContext, lane_id));
  if (query == primitive::resource)
    return builder.CreateLoad(call.getType(),
                              builder.CreateInBoundsPtrAdd(thread.pointer(offsetof(ThreadContext, arguments)),
                                                           call.getArgOperand(0)));
  // The context is in the kernel's frame. AMD's stack grows up, and the others down.
  if (query == primitive::stack_depth)
    return builder.CreateBinaryIntrinsic(
        llvm::Intrinsic::abs,
        builder.CreatePtrDiff(builder.getInt8Ty(), thread.address(0), call.getArgOperand(0)),
        builder.getFalse());
  if (query == primitive::dynamic_shared)
    return thread.pointer(offsetof(ThreadContext, dynamic_shared));

  const StructAccess header(builder, thread.pointer(offsetof(ThreadContext, header)));
  if (query == primitive::block_size)
    return by_dimension(builder, call, header, offsetof(abi::LaunchHeader, block_size), 1,
                        abi::max_block_threads);
  if (query == primitive::grid_size)
    return by_dimension(builder, call, header, offsetof(abi::LaunchHeader, grid_size), 1, max_blocks);
  return builder.CreateZExt(header.u32(offsetof(abi::LaunchHeader, dynamic_shared_bytes)), call.getType());
}

} // namespace

void lower_primitives(Unit& unit) {
  note_launch_requirements(unit);
  for (llvm::CallInst* call : calls_to(unit.module, primitive::wave_size))
    replace_and_erase(*call, llvm::ConstantInt::get(call->getType(), unit.wave_size));
  lower_failures(unit, add_context_parameters(unit));

  for (const llvm::StringRef query : primitive::queries)
    for (llvm::CallInst* call : calls_to(unit.module, query))
      replace_and_erase(*call, answer(*call, query));
}

} // namespace kiln::compiler

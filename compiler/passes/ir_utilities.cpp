#include "passes/ir_utilities.hpp"
#include "passes/primitives.hpp"

#include <kiln/error.hpp>

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InlineAsm.h>

#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace kiln::compiler {
namespace {

void add_callers(llvm::Function* callee, FunctionSet& callers) {
  if (callee)
    for (const llvm::Use& use : callee->uses())
      if (auto* call = llvm::dyn_cast<llvm::CallBase>(use.getUser()); call && call->isCallee(&use))
        callers.insert(call->getFunction());
}

void close_over_callers(FunctionSet& functions) {
  for (std::size_t next = 0; next < functions.size(); ++next)
    add_callers(functions[next], functions);
}

} // namespace

std::vector<llvm::CallInst*> calls_to(llvm::Function* function) {
  std::vector<llvm::CallInst*> calls;
  if (function)
    for (const llvm::Use& use : function->uses())
      if (auto* call = llvm::dyn_cast<llvm::CallInst>(use.getUser()); call && call->isCallee(&use))
        calls.push_back(call);
  return calls;
}

std::vector<llvm::CallInst*> calls_to(llvm::Module& module, llvm::StringRef name) {
  return calls_to(module.getFunction(name));
}

std::vector<llvm::CallInst*> calls_to(llvm::Function& caller, llvm::StringRef name) {
  std::vector<llvm::CallInst*> calls = calls_to(*caller.getParent(), name);
  std::erase_if(calls, [&](const llvm::CallInst* call) { return call->getFunction() != &caller; });
  return calls;
}

FunctionSet direct_callers_of(llvm::Module& module, llvm::ArrayRef<llvm::StringRef> names) {
  FunctionSet callers;
  for (const llvm::StringRef name : names)
    add_callers(module.getFunction(name), callers);
  close_over_callers(callers);
  return callers;
}

FunctionSet functions_reaching(llvm::Module& module, llvm::ArrayRef<llvm::StringRef> names) {
  FunctionSet reaching = direct_callers_of(module, names);
  if (llvm::none_of(reaching, [](const llvm::Function* function) { return function->hasAddressTaken(); }))
    return reaching;
  for (llvm::Function& function : module)
    if (!function.isDeclaration() && function.hasAddressTaken())
      reaching.insert(&function);
  for (llvm::CallBase* call : instructions_of<llvm::CallBase>(module))
    if (call->isIndirectCall())
      reaching.insert(call->getFunction());
  close_over_callers(reaching);
  return reaching;
}

llvm::Function& append_parameters(llvm::Function& function, llvm::ArrayRef<llvm::Type*> types) {
  llvm::SmallVector<llvm::Type*> parameters(function.getFunctionType()->params());
  llvm::append_range(parameters, types);
  llvm::Function* extended =
      llvm::Function::Create(llvm::FunctionType::get(function.getReturnType(), parameters, false),
                             function.getLinkage(), "", function.getParent());
  extended->copyAttributesFrom(&function);
  extended->copyMetadata(&function, 0);
  extended->takeName(&function);
  extended->splice(extended->begin(), &function);
  for (llvm::Argument& argument : function.args())
    argument.replaceAllUsesWith(extended->getArg(argument.getArgNo()));
  function.replaceAllUsesWith(extended);
  function.eraseFromParent();
  return *extended;
}

void replace_and_erase(llvm::Instruction& instruction, llvm::Value* replacement) {
  instruction.replaceAllUsesWith(replacement);
  instruction.eraseFromParent();
}

void replace_with_query(llvm::GlobalVariable& global,
                        llvm::function_ref<llvm::Value*(llvm::IRBuilder<>&)> create) {
  llvm::convertUsersOfConstantsToInstructions(&global);
  llvm::DenseMap<llvm::Function*, llvm::Value*> addresses;
  for (llvm::Use& use : llvm::make_early_inc_range(global.uses()))
    if (auto* user = llvm::dyn_cast<llvm::Instruction>(use.getUser())) {
      llvm::Value*& address = addresses[user->getFunction()];
      llvm::BasicBlock& entry = user->getFunction()->getEntryBlock();
      if (llvm::IRBuilder<> builder(&entry, entry.getFirstNonPHIOrDbgOrAlloca()); !address)
        address = create(builder);
      use.set(address);
    }
}

void replace_pair(llvm::Instruction& instruction, llvm::Value* first, llvm::Value* second) {
  for (llvm::User* user : llvm::make_early_inc_range(instruction.users()))
    if (auto* part = llvm::dyn_cast<llvm::ExtractValueInst>(user))
      replace_and_erase(*part, part->getIndices()[0] == 0 ? first : second);
  llvm::IRBuilder<> builder(&instruction);
  llvm::Value* pair = llvm::PoisonValue::get(instruction.getType());
  if (!instruction.use_empty())
    pair = builder.CreateInsertValue(builder.CreateInsertValue(pair, first, 0), second, 1);
  replace_and_erase(instruction, pair);
}

void create_meeting(llvm::Instruction& before) {
  llvm::IRBuilder<> builder(&before);
  call_named(builder, primitive::ballot, builder.getInt64Ty(), builder.getTrue())->setConvergent();
}

void inline_call(llvm::CallBase& call) {
  llvm::InlineFunctionInfo info;
  if (const llvm::InlineResult result = llvm::InlineFunction(call, info); !result.isSuccess())
    throw CompileError(std::string("cannot inline a call: ") + result.getFailureReason());
}

llvm::SmallVector<llvm::BasicBlock*> copy_blocks(llvm::ArrayRef<llvm::BasicBlock*> blocks,
                                                 llvm::ValueToValueMapTy& values) {
  llvm::SmallVector<llvm::BasicBlock*> copies;
  for (llvm::BasicBlock* block : blocks)
    values[block] = copies.emplace_back(llvm::CloneBasicBlock(block, values, "", block->getParent()));
  llvm::remapInstructionsInBlocks(copies, values);
  return copies;
}

bool can_duplicate(llvm::Function& function) {
  return llvm::none_of(instructions_of<llvm::CallInst>(function),
                       [](const llvm::CallInst* call) { return call->isConvergent(); });
}

void inline_always(llvm::Function& function) {
  function.removeFnAttr(llvm::Attribute::OptimizeNone);
  function.removeFnAttr(llvm::Attribute::NoInline);
  function.addFnAttr(llvm::Attribute::AlwaysInline);
  for (llvm::CallInst* call : calls_to(&function))
    call->removeFnAttr(llvm::Attribute::NoInline);
}

llvm::CallInst* call_named(llvm::IRBuilder<>& builder, llvm::StringRef name, llvm::Type* result,
                           llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::SmallVector<llvm::Type*> types;
  for (const llvm::Value* argument : arguments)
    types.push_back(argument->getType());
  llvm::CallInst* call = builder.CreateCall(builder.GetInsertBlock()->getModule()->getOrInsertFunction(
                                                name, llvm::FunctionType::get(result, types, false)),
                                            arguments);
  // A call that may be inlined must have a location if its function has one.
  if (llvm::DISubprogram* scope = call->getFunction()->getSubprogram(); scope && !call->getDebugLoc())
    call->setDebugLoc(llvm::DILocation::get(builder.getContext(), 0, 0, scope));
  return call;
}

llvm::Value* create_id(llvm::IRBuilder<>& builder, llvm::Intrinsic::ID id, std::uint32_t count) {
  if (count == 1)
    return builder.getInt32(0);
  llvm::CallInst* call = builder.CreateIntrinsic(id, {});
  if (count != 0)
    call->addRangeRetAttr(llvm::ConstantRange(llvm::APInt(32, 0), llvm::APInt(32, count)));
  return call;
}

llvm::MDNode* with_loop_option(llvm::LLVMContext& context, llvm::MDNode* loop, llvm::StringRef option) {
  return llvm::makePostTransformationMetadata(
      context, loop, {}, llvm::MDNode::get(context, llvm::MDString::get(context, option)));
}

llvm::CallInst* create_compiler_barrier(llvm::IRBuilder<>& builder) {
  return builder.CreateCall(
      llvm::InlineAsm::get(llvm::FunctionType::get(builder.getVoidTy(), false), "", "~{memory}", true));
}

std::optional<llvm::StringRef> constant_string(const llvm::Value* pointer) {
  llvm::StringRef text;
  return llvm::getConstantStringInfo(pointer, text) ? std::optional(text) : std::nullopt;
}

std::optional<std::string> bytes_of(llvm::Constant* value, const llvm::DataLayout& layout) {
  std::string bytes(layout.getTypeStoreSize(value->getType()), '\0');
  for (std::size_t offset = 0; offset < bytes.size() && !value->isNullValue(); ++offset) {
    const llvm::Constant* byte = llvm::ConstantFoldLoadFromConst(
        value, llvm::Type::getInt8Ty(value->getContext()), llvm::APInt(64, offset), layout);
    if (const auto* known = llvm::dyn_cast_or_null<llvm::ConstantInt>(byte))
      bytes[offset] = static_cast<char>(known->getZExtValue());
    else if (!llvm::isa_and_nonnull<llvm::UndefValue>(byte))
      return std::nullopt;
  }
  return bytes;
}

llvm::AllocaInst* create_local(llvm::IRBuilder<>& builder, std::uint64_t size, std::uint64_t alignment) {
  llvm::BasicBlock& entry = builder.GetInsertBlock()->getParent()->getEntryBlock();
  auto* local = new llvm::AllocaInst(llvm::ArrayType::get(builder.getInt8Ty(), size), 0, nullptr,
                                     llvm::Align(alignment));
  local->insertInto(&entry, entry.begin());
  return local;
}

llvm::Value* StructAccess::address(std::size_t offset) const {
  return offset == 0 ? base_ : builder_.CreateInBoundsPtrAdd(base_, builder_.getInt64(offset));
}

std::size_t StructAccess::size_of(llvm::Type* type) const {
  return builder_.GetInsertBlock()->getDataLayout().getTypeAllocSize(type);
}

llvm::LoadInst* StructAccess::load(llvm::Type* type, std::size_t offset, unsigned index) const {
  return builder_.CreateLoad(type, address(offset + (index * size_of(type))));
}

void StructAccess::store(llvm::Value* value, std::size_t offset, unsigned index) const {
  builder_.CreateStore(value, address(offset + (index * size_of(value->getType()))));
}

} // namespace kiln::compiler

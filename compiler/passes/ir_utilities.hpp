#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include <vector>

namespace kiln::compiler {

/// A snapshot, so the caller may erase them.
template <class Instruction> std::vector<Instruction*> instructions_of(llvm::Function& function) {
  std::vector<Instruction*> found;
  for (llvm::Instruction& instruction : llvm::instructions(function))
    if (auto* match = llvm::dyn_cast<Instruction>(&instruction))
      found.push_back(match);
  return found;
}

template <class Instruction> std::vector<Instruction*> instructions_of(llvm::Module& module) {
  std::vector<Instruction*> found;
  for (llvm::Function& function : module)
    llvm::append_range(found, instructions_of<Instruction>(function));
  return found;
}

/// The direct calls of `function`, which may be null.
std::vector<llvm::CallInst*> calls_to(llvm::Function* function);
std::vector<llvm::CallInst*> calls_to(llvm::Module& module, llvm::StringRef name);

std::vector<llvm::CallInst*> calls_to(llvm::Function& caller, llvm::StringRef name);

using FunctionSet = llvm::SetVector<llvm::Function*>;

/// The functions that may come to call one of `names` through direct calls alone.
FunctionSet direct_callers_of(llvm::Module& module, llvm::ArrayRef<llvm::StringRef> names);

/// The functions that may come to call one of `names`. An indirect call may reach any function whose
/// address is taken, so if one of those is in the set, all are, with every function that calls indirectly.
FunctionSet functions_reaching(llvm::Module& module, llvm::ArrayRef<llvm::StringRef> names);

/// Replaces `function` by one with more parameters. Its calls are left for the caller to mend.
llvm::Function& append_parameters(llvm::Function& function, llvm::ArrayRef<llvm::Type*> types);

void replace_and_erase(llvm::Instruction& instruction, llvm::Value* replacement);
/// The same for one whose result is a struct of two.
void replace_pair(llvm::Instruction& instruction, llvm::Value* first, llvm::Value* second);
void inline_call(llvm::CallBase& call);
void inline_always(llvm::Function& function);
/// Adds a copy of `blocks` to their function, and returns it.
llvm::SmallVector<llvm::BasicBlock*> copy_blocks(llvm::ArrayRef<llvm::BasicBlock*> blocks,
                                                 llvm::ValueToValueMapTy& values);
/// False if threads must stay together in it.
bool can_duplicate(llvm::Function& function);

/// Calls a function by name, and declares it from the arguments if the module has none.
llvm::CallInst* call_named(llvm::IRBuilder<>& builder, llvm::StringRef name, llvm::Type* result,
                           llvm::ArrayRef<llvm::Value*> arguments = {});

/// Reads an id that is below `count`, unless that is zero.
llvm::Value* create_id(llvm::IRBuilder<>& builder, llvm::Intrinsic::ID id, std::uint32_t count);

/// A loop's metadata, which may be null, with one more option.
llvm::MDNode* with_loop_option(llvm::LLVMContext& context, llvm::MDNode* loop, llvm::StringRef option);

/// No instruction, but LLVM moves no access across it.
llvm::CallInst* create_compiler_barrier(llvm::IRBuilder<>& builder);
/// A wave operation that only makes the lanes wait for each other.
void create_meeting(llvm::Instruction& before);

/// Whether `symbol` is a global `operator new` or `operator delete`.
inline bool is_allocation_operator(llvm::StringRef symbol) {
  return symbol.starts_with("_Znwm") || symbol.starts_with("_Znam") || symbol.starts_with("_ZdlPv") ||
         symbol.starts_with("_ZdaPv");
}

inline bool is_wider_than_double(const llvm::Value* value) {
  const llvm::Type* type = value->getType()->getScalarType();
  return type->isX86_FP80Ty() || type->isFP128Ty();
}

std::optional<llvm::StringRef> constant_string(const llvm::Value* pointer);
/// Makes each function that uses `global` get its address from `create`, at its entry.
void replace_with_query(llvm::GlobalVariable& global,
                        llvm::function_ref<llvm::Value*(llvm::IRBuilder<>&)> create);
/// Empty if the value holds an address.
std::optional<std::string> bytes_of(llvm::Constant* value, const llvm::DataLayout& layout);

/// An alloca in the entry block of the builder's function, in the generic address space.
llvm::AllocaInst* create_local(llvm::IRBuilder<>& builder, std::uint64_t size, std::uint64_t alignment);

/// Reads and writes a struct of `job/abi.hpp` or a `ThreadContext`, by `offsetof`.
class StructAccess {
public:
  StructAccess(llvm::IRBuilder<>& builder, llvm::Value* base) : builder_(builder), base_(base) {}

  [[nodiscard]] llvm::Value* address(std::size_t offset) const;
  /// `index` selects an element of an array member.
  [[nodiscard]] llvm::LoadInst* load(llvm::Type* type, std::size_t offset, unsigned index = 0) const;
  void store(llvm::Value* value, std::size_t offset, unsigned index = 0) const;

  [[nodiscard]] llvm::LoadInst* pointer(std::size_t offset) const {
    return load(builder_.getPtrTy(), offset);
  }
  [[nodiscard]] llvm::LoadInst* u32(std::size_t offset, unsigned index = 0) const {
    return load(builder_.getInt32Ty(), offset, index);
  }
  [[nodiscard]] llvm::LoadInst* u64(std::size_t offset, unsigned index = 0) const {
    return load(builder_.getInt64Ty(), offset, index);
  }

private:
  [[nodiscard]] std::size_t size_of(llvm::Type* type) const;

  llvm::IRBuilder<>& builder_;
  llvm::Value* base_;
};

} // namespace kiln::compiler

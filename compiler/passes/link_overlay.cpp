#include "passes/ir_utilities.hpp"
#include "passes/library.hpp"
#include "passes/math.hpp"
#include "passes/overlay.hpp"
#include "passes/passes.hpp"

#include <abi/print_format.hpp>

namespace kiln::compiler {
namespace {

bool may_print_string(const llvm::Value* format) {
  const std::optional<llvm::StringRef> text = constant_string(format);
  const std::string terminated = text.value_or("%s").str();
  abi::Conversion found = abi::next_conversion(terminated.c_str());
  while (found.letter != 's' && found.begin != found.end)
    found = abi::next_conversion(found.end);
  return found.letter == 's';
}

/// A device has no C varargs, so the arguments become an array of words.
void lower_printf(llvm::CallInst& call, unsigned format) {
  llvm::IRBuilder<> builder(&call);
  const unsigned count = call.arg_size() - format - 1;
  llvm::Value* words =
      create_local(builder, std::max(count, 1U) * sizeof(std::uint64_t), alignof(std::uint64_t));
  for (const unsigned index : llvm::seq(count)) {
    llvm::Value* value = call.getArgOperand(format + 1 + index);
    // A vector or the like has no conversion to print it.
    if (value->getType()->isIntegerTy())
      value = builder.CreateSExtOrTrunc(value, builder.getInt64Ty());
    else if (value->getType()->isFloatingPointTy())
      value = builder.CreateFPCast(value, builder.getDoubleTy());
    else if (!value->getType()->isPointerTy())
      value = builder.getInt64(0);
    StructAccess(builder, words).store(value, 0, index);
  }
  replace_and_erase(
      call,
      call_named(
          builder, may_print_string(call.getArgOperand(format)) ? "kiln_printf" : "kiln_printf_numbers",
          call.getType(),
          {call.getArgOperand(format), words, builder.getInt64(count), builder.getInt1(!call.use_empty())}));
}

/// The overlay has one function for all the forms of `new`, which only their symbols tell apart.
void define_allocation_operator(llvm::Function& function) {
  const llvm::StringRef symbol = function.getName();
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(function.getContext(), "", &function));
  if (symbol.starts_with("_Zd")) {
    call_named(builder, "free", builder.getVoidTy(), function.getArg(0));
    builder.CreateRetVoid();
  } else {
    llvm::Value* alignment =
        symbol.contains("align_val_t") ? static_cast<llvm::Value*>(function.getArg(1)) : builder.getInt64(1);
    builder.CreateRet(call_named(builder, symbol.contains("nothrow_t") ? "aligned_alloc" : "kiln_new",
                                 builder.getPtrTy(), {alignment, function.getArg(0)}));
  }
  function.setLinkage(llvm::GlobalValue::InternalLinkage);
  inline_always(function);
}

/// LLVM has no way to convert between __int128 and floating point for NVIDIA.
void lower_wide_conversion(llvm::CastInst& cast) {
  llvm::IRBuilder<> builder(&cast);
  constexpr unsigned wide_bytes = 16;
  if (llvm::isa<llvm::SIToFPInst, llvm::UIToFPInst>(cast) && cast.getSrcTy()->isIntegerTy(128)) {
    llvm::Value* wide = create_local(builder, wide_bytes, wide_bytes);
    builder.CreateStore(cast.getOperand(0), wide);
    const bool is_float = cast.getType()->isFloatTy();
    llvm::Value* result = call_named(builder, is_float ? "kiln_wide_to_float" : "kiln_wide_to_double",
                                     is_float ? cast.getType() : builder.getDoubleTy(),
                                     {wide, builder.getInt1(llvm::isa<llvm::SIToFPInst>(cast))});
    replace_and_erase(cast, builder.CreateFPCast(result, cast.getType()));
  } else if (llvm::isa<llvm::FPToSIInst, llvm::FPToUIInst>(cast) && cast.getType()->isIntegerTy(128)) {
    llvm::Value* wide = create_local(builder, wide_bytes, wide_bytes);
    call_named(builder, "kiln_double_to_wide", builder.getVoidTy(),
               {builder.CreateFPExt(cast.getOperand(0), builder.getDoubleTy()), wide});
    replace_and_erase(cast, builder.CreateLoad(cast.getType(), wide));
  }
}

} // namespace

void link_overlay(Unit& unit) {
  llvm::Module& module = unit.module;
  for (const auto& [name, format] : {std::pair("printf", 0U), {"__printf_chk", 1U}})
    for (llvm::CallInst* call : calls_to(module, name))
      lower_printf(*call, format);
  // glibc defines it inline, in terms of the host's stdout.
  if (llvm::Function* put = module.getFunction("putchar"))
    put->deleteBody();
  for (llvm::CastInst* cast : instructions_of<llvm::CastInst>(module))
    if (!is_wider_than_double(cast) && !is_wider_than_double(cast->getOperand(0)))
      lower_wide_conversion(*cast);

  std::vector<std::string> wanted;
  for (llvm::Function& function : module) {
    if (is_host_only(function))
      wanted.push_back(function.getName().str());
    // Placement forms that users declare take other parameters, and are theirs to define.
    if (function.isDeclaration() && is_allocation_operator(function.getName()) &&
        function.hasFnAttribute(llvm::Attribute::NoBuiltin))
      define_allocation_operator(function);
  }
  if (wanted.empty())
    return;
  link_library(module, open_overlay(module.getContext()));
  // LLVM would take them for the host's library, and call other parts of that in their place.
  for (const std::string& name : wanted)
    if (llvm::Function* function = module.getFunction(name); function && !function->isDeclaration())
      function->setName("kiln." + name);
}

} // namespace kiln::compiler

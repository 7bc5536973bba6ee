#include "frontend/dialect.hpp"

#include "frontend/extract.hpp"
#include "passes/ir_utilities.hpp"
#include "passes/primitives.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/GlobalStatus.h>

#include <fmt/core.h>

namespace kiln::compiler {
namespace {

const clang::AnnotateAttr* find_mark(const clang::Decl& declaration, llvm::StringRef name) {
  for (const auto* mark : declaration.getMostRecentDecl()->specific_attrs<clang::AnnotateAttr>())
    if (mark->getAnnotation() == name)
      return mark;
  return nullptr;
}

/// As CUDA demands of a variable on the device. It allows a constructor that does nothing.
bool needs_no_code(const clang::VarDecl& variable) {
  const clang::VarDecl* initialized = variable.getInitializingDeclaration();
  if (!initialized || !initialized->getInit() || initialized->hasConstantInitialization())
    return true;
  const auto* construction = llvm::dyn_cast<clang::CXXConstructExpr>(initialized->getInit());
  const clang::CXXConstructorDecl* constructor = construction ? construction->getConstructor() : nullptr;
  return constructor && constructor->isDefaultConstructor() &&
         (constructor->isTrivial() || (constructor->hasTrivialBody() && constructor->inits().empty()));
}

void make_ordinary(llvm::GlobalVariable& global) {
  for (llvm::User* user : llvm::make_early_inc_range(global.users()))
    if (auto* address = llvm::dyn_cast<llvm::IntrinsicInst>(user);
        address && address->getIntrinsicID() == llvm::Intrinsic::threadlocal_address)
      replace_and_erase(*address, &global);
  global.setThreadLocal(false);
}

/// Leaves the code that would construct `global` unreached.
void skip_construction(llvm::GlobalVariable& global) {
  llvm::Module& module = *global.getParent();
  llvm::StringRef name = global.getName();
  const std::string rest =
      name.consume_front("_Z") ? name.str() : fmt::format("{}{}", name.size(), name.str());
  for (llvm::CallInst* call : calls_to(module, "_ZTW" + rest))
    replace_and_erase(*call, &global);
  if (llvm::GlobalVariable* guard = module.getNamedGlobal("_ZGV" + rest)) {
    make_ordinary(*guard);
    guard->setInitializer(llvm::ConstantInt::get(guard->getValueType(), 1));
    guard->setConstant(true);
    for (llvm::User* user : guard->users())
      if (auto* load = llvm::dyn_cast<llvm::LoadInst>(user))
        load->setAtomic(llvm::AtomicOrdering::NotAtomic);
  }
}

/// A table of functions or strings cannot be copied to a device, and is seldom written.
bool is_fixed_table(llvm::GlobalVariable& global) {
  llvm::GlobalStatus status;
  return !global.getInitializer()->isNullValue() &&
         !bytes_of(global.getInitializer(), global.getDataLayout()) &&
         !llvm::GlobalStatus::analyzeGlobal(&global, status) &&
         status.StoredType == llvm::GlobalStatus::NotStored;
}

void adapt_variable(llvm::GlobalVariable& global, const clang::VarDecl& variable) {
  if (find_mark(variable, "kiln.shared")) {
    skip_construction(global);
    make_ordinary(global);
    global.setAlignment(global.getAlign().valueOrOne());
    global.addAttribute(shared_attribute);
  } else if (!global.isConstant() && !global.isDeclaration() && !global.isThreadLocal() &&
             needs_no_code(variable)) {
    skip_construction(global);
    if (is_fixed_table(global))
      global.setConstant(true);
    else
      global.addAttribute(global_attribute, global.getName());
    if (find_mark(variable, "kiln.constant"))
      global.addAttribute(read_only_attribute);
  }
}

void note_launch_bounds(llvm::Function& function, const clang::Decl& declaration) {
  const clang::AnnotateAttr* bounds = find_mark(declaration, "kiln.launch_bounds");
  if (!bounds || bounds->args_size() == 0)
    return;
  if (const auto threads = (*bounds->args_begin())->getIntegerConstantExpr(declaration.getASTContext()))
    function.addFnAttr(max_threads_attribute,
                       std::to_string(threads->getLimitedValue(abi::max_block_threads)));
}

void refuse_assembly(llvm::CallInst& call) {
  const auto* assembly = llvm::dyn_cast<llvm::InlineAsm>(call.getCalledOperand());
  llvm::StringRef text = assembly ? assembly->getAsmString() : "";
  if (!text.consume_front("kiln.asm "))
    return;
  llvm::IRBuilder<> builder(&call);
  if (text.split(':').first.find_first_not_of("\" ") == llvm::StringRef::npos)
    create_compiler_barrier(builder);
  else
    call_named(
        builder, primitive::unsupported, builder.getVoidTy(),
        builder.CreateGlobalString(
            "inline PTX or other assembly is not supported; use kiln::device_asm under kiln::target_is"))
        ->addFnAttr(llvm::Attribute::NoMerge);
  call.eraseFromParent();
}

void add_kernel(const clang::FunctionDecl& function, std::vector<std::string>& names) {
  if (!find_mark(function, "kiln.kernel") || !function.isThisDeclarationADefinition())
    return;
  clang::PrintingPolicy policy = function.getASTContext().getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  std::string name;
  llvm::raw_string_ostream stream(name);
  function.getNameForDiagnostic(stream, policy, true);
  names.push_back(std::move(name));
}

void add_kernels(const clang::DeclContext& scope, std::vector<std::string>& names) {
  for (const clang::Decl* declaration : scope.decls())
    if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(declaration)) {
      add_kernels(*llvm::cast<clang::DeclContext>(declaration), names);
    } else if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration)) {
      add_kernel(*function, names);
    } else if (const auto* pattern = llvm::dyn_cast<clang::FunctionTemplateDecl>(declaration);
               pattern && pattern->isCanonicalDecl()) {
      for (const clang::FunctionDecl* instance : pattern->specializations())
        if (instance->getTemplateSpecializationKind() == clang::TSK_ExplicitInstantiationDefinition)
          add_kernel(*instance, names);
    }
}

} // namespace

std::vector<SourceOptions::Header> dialect_headers() {
  std::vector<SourceOptions::Header> headers;
  const auto add = [&](const char* own, std::initializer_list<const char*> names) {
    for (const char* name : names)
      headers.push_back({.name = name, .text = fmt::format("#include <{}>\n", own)});
  };
  add("kiln/dialect/runtime.hpp",
      {"cuda.h", "cuda_runtime.h", "cuda_runtime_api.h", "hip/hip_runtime.h", "hip/hip_runtime_api.h"});
  add("kiln/dialect/cuda.hpp",
      {"builtin_types.h", "device_atomic_functions.h", "device_functions.h", "device_launch_parameters.h",
       "math_functions.h", "vector_functions.h", "vector_types.h", "hip/hip_vector_types.h"});
  add("kiln/dialect/half.hpp", {"cuda_fp16.h", "hip/hip_fp16.h"});
  add("kiln/dialect/bfloat16.hpp", {"cuda_bf16.h", "hip/hip_bf16.h"});
  add("kiln/dialect/groups.hpp", {"cooperative_groups.h", "cooperative_groups/reduce.h",
                                  "cooperative_groups/scan.h", "hip/hip_cooperative_groups.h"});
  add("kiln/dialect/constants.hpp", {"math_constants.h"});
  add("kiln/dialect/fp8.hpp", {"cuda_fp8.h"});
  add("kiln/dialect/cuda_cmath.hpp", {"cuda/cmath"});
  add("kiln/dialect/cuda_atomic.hpp", {"cuda/atomic"});
  constexpr const char* as_cuda_std = "#include <{}>\nnamespace cuda::std {{ using namespace ::std; }}\n";
  headers.back().text += fmt::format(as_cuda_std, "atomic");
  for (const char* name :
       {"array",    "atomic",   "bit",     "cassert", "cfloat",     "climits",     "cmath",   "complex",
        "concepts", "cstddef",  "cstdint", "cstdlib", "functional", "iterator",    "limits",  "numbers",
        "numeric",  "optional", "ratio",   "span",    "tuple",      "type_traits", "utility", "variant"})
    headers.push_back({.name = fmt::format("cuda/std/{}", name), .text = fmt::format(as_cuda_std, name)});
  // Sources often include these and use nothing of them.
  for (const char* name :
       {"cooperative_groups/memcpy_async.h", "cuda/barrier", "cuda/pipeline", "cuda/ptx", "mma.h"})
    headers.push_back({.name = name, .text = "namespace cuda {}\nnamespace nvcuda {}\n"});
  // NVIDIA's own bring these in by the way.
  for (auto& [name, text] : headers)
    if (name.starts_with("cooperative_groups") || name == "cuda_bf16.h" || name == "mma.h")
      text += "#include <kiln/dialect/half.hpp>\n#include <kiln/dialect/bfloat16.hpp>\n";
  return headers;
}

void adapt_dialect(llvm::Module& module,
                   llvm::function_ref<const clang::Decl*(llvm::StringRef)> declaration_of) {
  // It would count as a use of each address.
  if (llvm::GlobalVariable* marks = module.getNamedGlobal("llvm.global.annotations"))
    marks->eraseFromParent();
  for (llvm::GlobalVariable& global : module.globals())
    if (const auto* variable = llvm::dyn_cast_or_null<clang::VarDecl>(declaration_of(global.getName()))) {
      global.removeDeadConstantUsers();
      adapt_variable(global, *variable);
    }
  for (llvm::Function& function : module)
    if (const clang::Decl* declaration = declaration_of(function.getName()))
      note_launch_bounds(function, *declaration);
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(module))
    refuse_assembly(*call);
}

std::vector<std::string> list_kernels(clang::ASTContext& ast) {
  std::vector<std::string> names;
  add_kernels(*ast.getTranslationUnitDecl(), names);
  return names;
}

} // namespace kiln::compiler

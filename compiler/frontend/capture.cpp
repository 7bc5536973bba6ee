// The way in from host source. Each launch instantiates `kiln::detail::captured_kernel<Functor, Args...>`,
// whose body returns null. Before the host's CodeGen emits that function, its body is replaced by one that
// returns the kernel's portable IR. The functions that the file defines are embedded too, for other files'
// kernels.
#include "frontend/capture.hpp"

#include "frontend/entries.hpp"
#include "frontend/extract.hpp"
#include "frontend/host_ast.hpp"
#include "frontend/portable_emitter.hpp"
#include "passes/library.hpp"
#include "passes/primitives.hpp"

#include <job/embedded.hpp>
#include <job/encoding.hpp>

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Compression.h>

namespace kiln::compiler {
namespace {

/// The instance of `kernel_entry` that the body of a `captured_kernel` names first.
const clang::FunctionDecl* named_function(const clang::Stmt& statement) {
  if (const auto* reference = llvm::dyn_cast<clang::DeclRefExpr>(&statement))
    return llvm::dyn_cast<clang::FunctionDecl>(reference->getDecl());
  for (const clang::Stmt* child : statement.children())
    if (const clang::FunctionDecl* function = child ? named_function(*child) : nullptr)
      return function;
  return nullptr;
}

/// For a kernel given as a function pointer, the function that its functor calls in the kernel's stead.
const clang::FunctionDecl* placeholder_of(const clang::FunctionDecl& entry) {
  const clang::CXXRecordDecl* functor =
      entry.getParamDecl(0)->getType().getNonReferenceType()->getAsCXXRecordDecl();
  return functor ? functor->lookup(&entry.getASTContext().Idents.get("kiln_placeholder"))
                       .find_first<clang::FunctionDecl>()
                 : nullptr;
}

std::string bitcode_of(const llvm::Module& module) {
  std::string bitcode;
  llvm::raw_string_ostream stream(bitcode);
  llvm::WriteBitcodeToFile(module, stream);
  return bitcode;
}

/// A base of the consumer, so that it outlives the IR that `PortableEmitter` holds.
struct ContextOwner {
  llvm::LLVMContext context;
};

class CaptureConsumer : private ContextOwner, public PortableEmitter {
public:
  explicit CaptureConsumer(clang::CompilerInstance& compiler)
      : PortableEmitter(compiler), host_(compiler.getASTContext()) {}

  void HandleTranslationUnit(clang::ASTContext& ast) override {
    if (ast.getDiagnostics().hasErrorOccurred() || ast.TUKind != clang::TU_Complete ||
        !ast.getLangOpts().CPlusPlus)
      return;
    const std::vector<clang::FunctionDecl*> holders = detail_instances(ast, "captured_kernel");
    std::vector<const clang::FunctionDecl*> entries;
    entries.reserve(holders.size());
    for (const clang::FunctionDecl* holder : holders)
      entries.push_back(named_function(*holder->getBody()));
    if (!generate(context, entries))
      return;

    // Which function a pointer holds is known only at run time, so each that it could hold is captured.
    const std::vector<const clang::FunctionDecl*> candidates = address_taken_functions();
    for (const auto [holder, entry] : llvm::zip(holders, entries))
      if (const std::optional<ArgumentMap> arguments = map_arguments(*entry, functor_name(*entry)))
        capture(*holder, *entry, *arguments, candidates);
    if (const std::unique_ptr<llvm::Module> library = extract_library(module()))
      offer(*library);

    stop();
    for (clang::VarDecl* variable : host_.definitions())
      compiler().getASTConsumer().HandleTopLevelDecl(clang::DeclGroupRef(variable));
  }

private:
  template <class Portable> const clang::VarDecl& embed(Portable portable, std::string_view magic,
                                                        const llvm::Module& module) {
    std::vector<const clang::VarDecl*> globals;
    for (const llvm::GlobalObject& object : module.global_objects()) {
      const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&object);
      if (variable && variable->hasAttribute(global_attribute))
        globals.push_back(llvm::cast<clang::VarDecl>(
            declaration_of(variable->getAttribute(global_attribute).getValueAsString())));
      else if (object.isDeclaration() && !object.getName().starts_with("llvm.") &&
               !is_primitive(object.getName()))
        portable.imports.push_back(object.getName().str());
    }
    return host_.add_unit(magic, encode(portable), portable.imports, globals);
  }

  void capture(clang::FunctionDecl& holder, const clang::FunctionDecl& entry, const ArgumentMap& arguments,
               llvm::ArrayRef<const clang::FunctionDecl*> candidates) {
    const clang::ASTContext& ast = holder.getASTContext();
    const auto embed_kernel = [&](const std::string& name, Substitution call) -> const clang::VarDecl& {
      const std::unique_ptr<llvm::Module> kernel = extract_kernel(*function_for(entry), call);
      return embed(PortableKernel{.name = name,
                                  .bitcode = bitcode_of(*kernel),
                                  .arguments = arguments,
                                  .is_candidate = call.placeholder != nullptr},
                   EmbeddedHeader::kernel_magic, *kernel);
    };
    std::vector<clang::Stmt*> body;
    if (const clang::FunctionDecl* placeholder = placeholder_of(entry)) {
      for (const clang::FunctionDecl* candidate : candidates) {
        const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(candidate);
        if ((method && method->isInstance()) ||
            !ast.hasSameFunctionTypeIgnoringExceptionSpec(candidate->getType(), placeholder->getType()))
          continue;
        std::string name;
        llvm::raw_string_ostream stream(name);
        candidate->getNameForDiagnostic(stream, ast.getPrintingPolicy(), false);
        const Substitution call{.placeholder = function_for(*placeholder),
                                .replacement = function_for(*candidate)};
        body.push_back(host_.return_unit_if(*holder.getParamDecl(0), *candidate, embed_kernel(name, call)));
      }
    } else {
      body.push_back(host_.return_unit(embed_kernel(functor_name(entry), {})));
    }
    // Of the old body, only `return nullptr` stays, so the host never generates the kernel's code.
    body.push_back(llvm::cast<clang::CompoundStmt>(holder.getBody())->body_back());
    holder.setBody(clang::CompoundStmt::Create(ast, body, {}, holder.getLocation(), holder.getLocation()));
  }

  void offer(const llvm::Module& library) {
    const std::string bitcode = bitcode_of(library);
    llvm::SmallVector<std::uint8_t> compressed;
    llvm::compression::zstd::compress(llvm::arrayRefFromStringRef(bitcode), compressed);
    const PortableLibrary portable{.bitcode = llvm::toStringRef(compressed).str(),
                                   .bitcode_bytes = bitcode.size(),
                                   .exports = exports_of(library)};
    const clang::VarDecl& unit = embed(portable, EmbeddedHeader::library_magic, library);
    for (const std::string& symbol : portable.exports)
      host_.add_export(symbol, module().getNamedValue(symbol)->hasHiddenVisibility(), unit);
  }

  HostAst host_;
};

class CaptureAction : public clang::PluginASTAction {
public:
  bool ParseArgs(const clang::CompilerInstance& /*compiler*/,
                 const std::vector<std::string>& /*args*/) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef /*file*/) override {
    return std::make_unique<CaptureConsumer>(compiler);
  }
};

} // namespace

void enable_kernel_capture() {
  static const clang::FrontendPluginRegistry::Add<CaptureAction> registration("kiln", "embeds GPU kernels");
}

} // namespace kiln::compiler

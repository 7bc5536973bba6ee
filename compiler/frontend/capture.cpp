// The way in from host source. Each launch instantiates `kiln::detail::captured_kernel<Functor, Args...>`,
// whose body returns null. Before the host's CodeGen emits that function, its body is replaced by one that
// returns the kernel's portable IR. Editing the AST works alike for objects, assembly and LTO.
#include "frontend/capture.hpp"

#include "frontend/entries.hpp"
#include "frontend/extract.hpp"
#include "frontend/portable_emitter.hpp"

#include <job/encoding.hpp>

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Module.h>

namespace kiln::compiler {
namespace {

/// Builds the statements of a new body for `captured_kernel`.
class BodyBuilder {
public:
  explicit BodyBuilder(clang::FunctionDecl& function)
      : function_(function), ast_(function.getASTContext()), location_(function.getLocation()) {}

  void add_return(const std::string& bytes) { statements_.push_back(return_of(bytes)); }

  /// `if (function == &candidate) return bytes;`
  void add_return_for(const clang::FunctionDecl& candidate, const std::string& bytes) {
    clang::ParmVarDecl* parameter = function_.getParamDecl(0);
    parameter->setIsUsed();
    clang::Expr* given = cast(reference_to(*parameter), parameter->getType(), clang::CK_LValueToRValue);
    clang::Expr* address = cast(reference_to(const_cast<clang::FunctionDecl&>(candidate)),
                                ast_.getPointerType(candidate.getType()), clang::CK_FunctionToPointerDecay);
    clang::Expr* matches = clang::BinaryOperator::Create(
        ast_, given, cast(address, parameter->getType(), clang::CK_BitCast), clang::BO_EQ, ast_.BoolTy,
        clang::VK_PRValue, clang::OK_Ordinary, location_, {});
    statements_.push_back(clang::IfStmt::Create(ast_, location_, clang::IfStatementKind::Ordinary, nullptr,
                                                nullptr, matches, location_, location_, return_of(bytes)));
  }

  /// Keeps only the old body's `return nullptr`, so the host never generates the kernel's code.
  void install() {
    statements_.push_back(llvm::cast<clang::CompoundStmt>(function_.getBody())->body_back());
    function_.setBody(clang::CompoundStmt::Create(ast_, statements_, {}, location_, location_));
  }

private:
  clang::Expr* cast(clang::Expr* value, clang::QualType type, clang::CastKind kind) {
    return clang::ImplicitCastExpr::Create(ast_, type, kind, value, nullptr, clang::VK_PRValue, {});
  }

  clang::Expr* reference_to(clang::ValueDecl& declaration) {
    return new (ast_)
        clang::DeclRefExpr(ast_, &declaration, false, declaration.getType(), clang::VK_LValue, location_);
  }

  clang::Stmt* return_of(const std::string& bytes) {
    clang::Expr* literal =
        clang::StringLiteral::Create(ast_, bytes, clang::StringLiteralKind::Ordinary, false,
                                     ast_.getStringLiteralArrayType(ast_.CharTy, bytes.size()), location_);
    return clang::ReturnStmt::Create(
        ast_, location_, cast(literal, function_.getReturnType(), clang::CK_ArrayToPointerDecay), nullptr);
  }

  clang::FunctionDecl& function_;
  clang::ASTContext& ast_;
  clang::SourceLocation location_;
  std::vector<clang::Stmt*> statements_;
};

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

std::string embedded(std::string name, const llvm::Module& module, const ArgumentMap& arguments) {
  PortableKernel kernel{.name = std::move(name), .bitcode = {}, .arguments = arguments};
  llvm::raw_string_ostream stream(kernel.bitcode);
  llvm::WriteBitcodeToFile(module, stream);
  return embed(kernel);
}

/// A base of the consumer, so that it outlives the IR that `PortableEmitter` holds.
struct ContextOwner {
  llvm::LLVMContext context;
};

class CaptureConsumer : private ContextOwner, public PortableEmitter {
public:
  explicit CaptureConsumer(clang::CompilerInstance& compiler) : PortableEmitter(compiler) {}

  void HandleTranslationUnit(clang::ASTContext& ast) override {
    const std::vector<clang::FunctionDecl*> holders = detail_instances(ast, "captured_kernel");
    if (holders.empty() || ast.getDiagnostics().hasErrorOccurred())
      return;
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
  }

private:
  void capture(clang::FunctionDecl& holder, const clang::FunctionDecl& entry, const ArgumentMap& arguments,
               llvm::ArrayRef<const clang::FunctionDecl*> candidates) {
    const clang::ASTContext& ast = holder.getASTContext();
    BodyBuilder body(holder);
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
        body.add_return_for(*candidate,
                            embedded(name, *extract_kernel(*function_for(entry), call), arguments));
      }
    } else {
      body.add_return(embedded(functor_name(entry), *extract_kernel(*function_for(entry)), arguments));
    }
    body.install();
  }
};

class CaptureAction : public clang::PluginASTAction {
public:
  bool ParseArgs(const clang::CompilerInstance& /*compiler*/,
                 const std::vector<std::string>& /*args*/) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }

protected:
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

// Kernels come from a run of Clang's CodeGen of their own, with fixed options, so that the flags the host
// is built with cannot change them. The parser's events are recorded, and replayed at the end.
#pragma once

#include <clang/AST/ASTConsumer.h>
#include <clang/Basic/CodeGenOptions.h>
#include <llvm/ADT/ArrayRef.h>

#include <functional>
#include <memory>
#include <vector>

namespace clang {
class CodeGenerator;
class CompilerInstance;
} // namespace clang
namespace llvm {
class Function;
class LLVMContext;
class Module;
} // namespace llvm

namespace kiln::compiler {

class PortableEmitter : public clang::ASTConsumer {
public:
  explicit PortableEmitter(clang::CompilerInstance& compiler);
  ~PortableEmitter() override;

  bool HandleTopLevelDecl(clang::DeclGroupRef group) override;
  void HandleInlineFunctionDefinition(clang::FunctionDecl* function) override;
  void HandleTagDeclDefinition(clang::TagDecl* tag) override;
  void HandleCXXStaticMemberVarInstantiation(clang::VarDecl* variable) override;
  void HandleVTable(clang::CXXRecordDecl* record) override;

protected:
  [[nodiscard]] clang::CompilerInstance& compiler() const { return compiler_; }

  /// Generates the translation unit's IR, `roots` included. False after reporting an error.
  bool generate(llvm::LLVMContext& context, llvm::ArrayRef<const clang::FunctionDecl*> roots);
  // The rest are for after `generate`.
  [[nodiscard]] llvm::Module& module() const;
  [[nodiscard]] const clang::Decl* declaration_of(llvm::StringRef symbol) const;
  /// The IR of a function, or null if nothing reaches it.
  [[nodiscard]] llvm::Function* function_for(const clang::FunctionDecl& declaration) const;
  /// The functions defined here that code holds a pointer to.
  [[nodiscard]] std::vector<const clang::FunctionDecl*> address_taken_functions() const;

  /// Ignores what is declared from now on.
  void stop() { is_stopped_ = true; }

private:
  using Event = std::function<void(clang::ASTConsumer&)>;
  void record(Event event);

  clang::CompilerInstance& compiler_;
  std::vector<Event> events_;
  bool is_stopped_ = false;
  clang::CodeGenOptions options_;
  std::unique_ptr<clang::CodeGenerator> generator_;
};

} // namespace kiln::compiler

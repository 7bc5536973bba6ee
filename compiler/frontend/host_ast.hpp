// Adds to the host's AST before its CodeGen runs, which works alike for objects, assembly and LTO.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>

#include <string>
#include <vector>

namespace kiln::compiler {

class HostAst {
public:
  explicit HostAst(clang::ASTContext& ast) : ast_(ast) {}

  /// Makes an `EmbeddedUnit`.
  clang::VarDecl& add_unit(std::string_view magic, const std::string& encoded,
                           llvm::ArrayRef<std::string> imports,
                           llvm::ArrayRef<const clang::VarDecl*> globals);
  void add_export(const std::string& symbol, bool is_hidden, const clang::VarDecl& unit);

  /// `return &unit;`, for the body of a `captured_kernel`.
  clang::Stmt* return_unit(const clang::VarDecl& unit);
  /// The same under `if (parameter == &candidate)`.
  clang::Stmt* return_unit_if(clang::ParmVarDecl& parameter, const clang::FunctionDecl& candidate,
                              const clang::VarDecl& unit);

  /// The variables that the host's CodeGen has still to be told of.
  [[nodiscard]] const std::vector<clang::VarDecl*>& definitions() const { return definitions_; }

private:
  clang::VarDecl& variable(const std::string& symbol, clang::QualType type, clang::StorageClass storage);
  clang::VarDecl& twin_of(const std::string& symbol);
  clang::Expr* cast(clang::Expr* value, clang::QualType type, clang::CastKind kind);
  clang::Expr* reference_to(const clang::ValueDecl& declaration);
  clang::Expr* address_of(clang::Expr* object);

  clang::ASTContext& ast_;
  std::vector<clang::VarDecl*> definitions_;
};

} // namespace kiln::compiler

#include "frontend/host_ast.hpp"

#include <job/embedded.hpp>

#include <clang/AST/Attr.h>

namespace kiln::compiler {

clang::VarDecl& HostAst::variable(const std::string& symbol, clang::QualType type,
                                  clang::StorageClass storage) {
  clang::VarDecl* variable =
      clang::VarDecl::Create(ast_, ast_.getTranslationUnitDecl(), {}, {}, &ast_.Idents.get(symbol), type,
                             ast_.getTrivialTypeSourceInfo(type), storage);
  variable->addAttr(clang::AsmLabelAttr::CreateImplicit(ast_, symbol));
  variable->addAttr(clang::NoDebugAttr::CreateImplicit(ast_));
  variable->setImplicit();
  variable->setIsUsed();
  return *variable;
}

clang::VarDecl& HostAst::twin_of(const std::string& symbol) {
  clang::VarDecl& twin = variable(std::string(export_prefix) + llvm::StringRef(symbol).ltrim('\1').str(),
                                  ast_.VoidPtrTy, clang::SC_Extern);
  twin.addAttr(clang::WeakAttr::CreateImplicit(ast_));
  return twin;
}

clang::Expr* HostAst::cast(clang::Expr* value, clang::QualType type, clang::CastKind kind) {
  return clang::ImplicitCastExpr::Create(ast_, type, kind, value, nullptr, clang::VK_PRValue, {});
}

clang::Expr* HostAst::reference_to(const clang::ValueDecl& declaration) {
  return new (ast_) clang::DeclRefExpr(ast_, const_cast<clang::ValueDecl*>(&declaration), false,
                                       declaration.getType(), clang::VK_LValue, {});
}

clang::Expr* HostAst::address_of(clang::Expr* object) {
  return cast(clang::UnaryOperator::Create(ast_, object, clang::UO_AddrOf,
                                           ast_.getPointerType(object->getType()), clang::VK_PRValue,
                                           clang::OK_Ordinary, {}, false, {}),
              ast_.VoidPtrTy, clang::CK_BitCast);
}

clang::VarDecl& HostAst::add_unit(std::string_view magic, const std::string& encoded,
                                  llvm::ArrayRef<std::string> imports,
                                  llvm::ArrayRef<const clang::VarDecl*> globals) {
  const std::string data = EmbeddedUnit::make_data(magic, encoded, imports.size(), globals.size());
  std::vector<clang::Expr*> words(sizeof(EmbeddedUnit) / sizeof(void*),
                                  new (ast_) clang::ImplicitValueInitExpr(ast_.VoidPtrTy));
  words[0] = address_of(clang::StringLiteral::Create(ast_, data, clang::StringLiteralKind::Ordinary, false,
                                                     ast_.getStringLiteralArrayType(ast_.CharTy, data.size()),
                                                     clang::SourceLocation()));
  for (const std::string& symbol : imports)
    words.push_back(address_of(reference_to(twin_of(symbol))));
  for (const clang::VarDecl* global : globals)
    words.push_back(address_of(reference_to(*global)));

  const clang::QualType type = ast_.getConstantArrayType(ast_.VoidPtrTy, llvm::APInt(64, words.size()),
                                                         nullptr, clang::ArraySizeModifier::Normal, 0);
  auto* list = new (ast_) clang::InitListExpr(ast_, {}, words, {});
  list->setType(type);
  clang::VarDecl& unit = variable("kiln.unit." + std::to_string(definitions_.size()), type, clang::SC_Static);
  unit.setInit(list);
  return *definitions_.emplace_back(&unit);
}

void HostAst::add_export(const std::string& symbol, bool is_hidden, const clang::VarDecl& unit) {
  clang::VarDecl& twin = twin_of(symbol);
  twin.addAttr(clang::VisibilityAttr::CreateImplicit(ast_, is_hidden ? clang::VisibilityAttr::Hidden
                                                                     : clang::VisibilityAttr::Default));
  twin.setInit(address_of(reference_to(unit)));
  definitions_.push_back(&twin);
}

clang::Stmt* HostAst::return_unit(const clang::VarDecl& unit) {
  return clang::ReturnStmt::Create(ast_, {}, address_of(reference_to(unit)), nullptr);
}

clang::Stmt* HostAst::return_unit_if(clang::ParmVarDecl& parameter, const clang::FunctionDecl& candidate,
                                     const clang::VarDecl& unit) {
  parameter.setIsUsed();
  clang::Expr* given = cast(reference_to(parameter), parameter.getType(), clang::CK_LValueToRValue);
  clang::Expr* address = cast(reference_to(candidate), ast_.getPointerType(candidate.getType()),
                              clang::CK_FunctionToPointerDecay);
  clang::Expr* matches =
      clang::BinaryOperator::Create(ast_, given, cast(address, parameter.getType(), clang::CK_BitCast),
                                    clang::BO_EQ, ast_.BoolTy, clang::VK_PRValue, clang::OK_Ordinary, {}, {});
  return clang::IfStmt::Create(ast_, {}, clang::IfStatementKind::Ordinary, nullptr, nullptr, matches, {}, {},
                               return_unit(unit));
}

} // namespace kiln::compiler

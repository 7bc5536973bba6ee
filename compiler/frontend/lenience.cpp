#include "frontend/lenience.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Sema/ExternalSemaSource.h>
#include <clang/Sema/Lookup.h>

namespace kiln::compiler {
namespace {

/// Supplies `int64_t` and its kin where nothing has declared them. nvcc's headers bring them in by the way,
/// and a declaration of Kiln's would clash with those that source for NVRTC makes itself.
class FixedWidthIntegers final : public clang::ExternalSemaSource {
public:
  bool LookupUnqualified(clang::LookupResult& result, clang::Scope* /*scope*/) override {
    const clang::IdentifierInfo* name = result.getLookupName().getAsIdentifierInfo();
    if (!name || result.isForRedeclaration() || result.getLookupKind() != clang::Sema::LookupOrdinaryName)
      return false;
    llvm::StringRef rest = name->getName();
    const bool is_signed = !rest.consume_front("u");
    const unsigned bits = llvm::StringSwitch<unsigned>(rest)
                              .Case("int8_t", 8)
                              .Case("int16_t", 16)
                              .Case("int32_t", 32)
                              .Cases({"int64_t", "intptr_t"}, 64)
                              .Default(0);
    if (bits == 0)
      return false;
    const clang::ASTContext& ast = result.getSema().Context;
    result.addDecl(
        ast.buildImplicitTypedef(ast.getIntTypeForBitwidth(bits, is_signed ? 1 : 0), name->getName()));
    result.resolveKind();
    return true;
  }
};

} // namespace

void be_as_lenient_as_nvcc(clang::CompilerInstance& compiler) {
  compiler.getCodeGenOpts().RelaxedAliasing = true;
  compiler.getCodeGenOpts().StrictReturn = false;
  compiler.setExternalSemaSource(llvm::makeIntrusiveRefCnt<FixedWidthIntegers>());
  clang::DiagnosticsEngine& diagnostics = compiler.getDiagnostics();
  for (const char* group : {"register", "c++11-narrowing", "reserved-user-defined-literal",
                            "missing-template-arg-list-after-template-kw"})
    diagnostics.setSeverityForGroup(clang::diag::Flavor::WarningOrError, group,
                                    clang::diag::Severity::Ignored);
  // Clang drops a `#pragma unroll` that has no loop, and goes on.
  diagnostics.setSeverity(clang::diag::err_pragma_loop_precedes_nonloop, clang::diag::Severity::Ignored, {});
}

} // namespace kiln::compiler

#include "frontend/portable_emitter.hpp"

#include "frontend/entries.hpp"
#include "frontend/extract.hpp"

#include <clang/AST/DeclCXX.h>
#include <clang/AST/DeclGroup.h>
#include <clang/AST/GlobalDecl.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SaveAndRestore.h>

namespace kiln::compiler {
namespace {

clang::CodeGenOptions portable_codegen_options(const clang::CodeGenOptions& host) {
  clang::CodeGenOptions options;
  options.OptimizationLevel = 2;
  options.DisableLLVMPasses = true;
  options.DiscardValueNames = true;
  options.UnrollLoops = true;
  options.setInlining(clang::CodeGenOptions::NormalInlining);
  options.StructPathTBAA = true;
  // Code built with -fno-strict-aliasing may depend on it.
  options.RelaxedAliasing = host.RelaxedAliasing;
  options.StrictReturn = host.StrictReturn;
  options.setDebugInfo(llvm::codegenoptions::DebugLineTablesOnly);
  // Version 5 would checksum every header.
  options.DwarfVersion = 4;
  // Adds linkage names, from which call chains get their full function names.
  options.DebugInfoForProfiling = true;
  options.DebugPrefixMap = host.DebugPrefixMap;
  options.DebugCompilationDir = ".";
  return options;
}

clang::LangOptions portable_language_options(clang::LangOptions options) {
  options.Sanitize.clear();
  options.setStackProtector(clang::LangOptions::SSPOff);
  options.setTrivialAutoVarInit(clang::LangOptions::TrivialAutoVarInitKind::Uninitialized);
  options.MathErrno = false;
  options.FastMath = false;
  options.UnsafeFPMath = false;
  options.AllowFPReassoc = false;
  options.NoHonorNaNs = false;
  options.NoHonorInfs = false;
  options.NoSignedZero = false;
  options.AllowRecip = false;
  options.ApproxFunc = false;
  options.RoundingMath = false;
  options.setFPExceptionMode(clang::LangOptions::FPE_Ignore);
  options.setComplexRange(clang::LangOptions::CX_Full);
  // Fuses across statements, as nvcc and hipcc do.
  options.setDefaultFPContractMode(clang::LangOptions::FPM_Fast);
  return options;
}

void classify_globals(clang::CodeGenerator& generator) {
  for (llvm::GlobalVariable& global : generator.GetModule()->globals()) {
    const auto* variable =
        llvm::dyn_cast_or_null<clang::VarDecl>(generator.GetDeclForMangledName(global.getName()));
    const clang::CXXRecordDecl* record = variable ? variable->getType()->getAsCXXRecordDecl() : nullptr;
    if (is_kiln_class(record, "Global") &&
        (global.isDeclaration() || variable->getInitializingDeclaration()->hasConstantInitialization()))
      global.addAttribute(global_attribute, global.getName());
    // An empty class, such as a lambda or a tag, has no value that could differ from the host's.
    if (record && record->hasDefinition() && record->isEmpty()) {
      global.setConstant(true);
      global.setInitializer(llvm::Constant::getNullValue(global.getValueType()));
    }
  }
}

} // namespace

PortableEmitter::PortableEmitter(clang::CompilerInstance& compiler)
    : compiler_(compiler), options_(portable_codegen_options(compiler.getCodeGenOpts())) {}

PortableEmitter::~PortableEmitter() = default;

void PortableEmitter::record(Event event) {
  if (is_stopped_)
    return;
  // A precompiled header hands over more declarations while code is being generated.
  if (generator_)
    event(*generator_);
  else
    events_.push_back(std::move(event));
}

bool PortableEmitter::HandleTopLevelDecl(clang::DeclGroupRef group) {
  record([group](ASTConsumer& consumer) { consumer.HandleTopLevelDecl(group); });
  return true;
}

void PortableEmitter::HandleInlineFunctionDefinition(clang::FunctionDecl* function) {
  record([function](ASTConsumer& consumer) { consumer.HandleInlineFunctionDefinition(function); });
}

void PortableEmitter::HandleTagDeclDefinition(clang::TagDecl* tag) {
  record([tag](ASTConsumer& consumer) { consumer.HandleTagDeclDefinition(tag); });
}

void PortableEmitter::HandleCXXStaticMemberVarInstantiation(clang::VarDecl* variable) {
  record([variable](ASTConsumer& consumer) { consumer.HandleCXXStaticMemberVarInstantiation(variable); });
}

void PortableEmitter::HandleVTable(clang::CXXRecordDecl* record_with_vtable) {
  record([record_with_vtable](ASTConsumer& consumer) { consumer.HandleVTable(record_with_vtable); });
}

bool PortableEmitter::generate(llvm::LLVMContext& context, llvm::ArrayRef<const clang::FunctionDecl*> roots) {
  // CodeGen reads these through the AST, which the host's CodeGen shares.
  const llvm::SaveAndRestore language(compiler_.getLangOpts(),
                                      portable_language_options(compiler_.getLangOpts()));
  clang::DiagnosticsEngine& diagnostics = compiler_.getDiagnostics();
  const bool host_ignores_warnings = diagnostics.getIgnoreAllWarnings();
  diagnostics.setIgnoreAllWarnings(true);

  generator_ = clang::CreateLLVMCodeGen(diagnostics, "kernel", compiler_.getVirtualFileSystemPtr(),
                                        compiler_.getHeaderSearchOpts(), compiler_.getPreprocessorOpts(),
                                        options_, context);
  generator_->Initialize(compiler_.getASTContext());
  for (const Event& event : events_)
    event(*generator_);
  for (const clang::FunctionDecl* root : roots)
    generator_->GetAddrOfGlobal(root, false);
  generator_->HandleTranslationUnit(compiler_.getASTContext());

  diagnostics.setIgnoreAllWarnings(host_ignores_warnings);
  if (diagnostics.hasErrorOccurred())
    return false;
  classify_globals(*generator_);
  return true;
}

llvm::Module& PortableEmitter::module() const { return *generator_->GetModule(); }

const clang::Decl* PortableEmitter::declaration_of(llvm::StringRef symbol) const {
  return generator_->GetDeclForMangledName(symbol);
}

llvm::Function* PortableEmitter::function_for(const clang::FunctionDecl& declaration) const {
  return generator_->GetModule()->getFunction(generator_->GetMangledName(&declaration));
}

std::vector<const clang::FunctionDecl*> PortableEmitter::address_taken_functions() const {
  std::vector<const clang::FunctionDecl*> functions;
  for (const llvm::Function& function : *generator_->GetModule())
    if (!function.isDeclaration() && function.hasAddressTaken())
      if (const auto* declaration = llvm::dyn_cast_or_null<clang::FunctionDecl>(
              generator_->GetDeclForMangledName(function.getName())))
        functions.push_back(declaration);
  return functions;
}

} // namespace kiln::compiler

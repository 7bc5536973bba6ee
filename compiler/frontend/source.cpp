// The way in from run-time source: Clang parses the user's text between Kiln's device header and a
// generated instantiation of the kernel.
#include "frontend/source.hpp"

#include "frontend/entries.hpp"
#include "frontend/entry_source.hpp"
#include "frontend/extract.hpp"
#include "frontend/installation.hpp"
#include "frontend/portable_emitter.hpp"
#include "frontend/recording_file_system.hpp"

#include <kiln/error.hpp>

#include <clang/Driver/CreateInvocationFromArgs.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Pragma.h>
#include <clang/Lex/Preprocessor.h>

#include <fmt/format.h>
#include <llvm/IR/Module.h>

#include <map>

namespace kiln::compiler {
namespace {

/// In-memory headers live here, and so does the generated file.
constexpr const char* memory_directory = "/<kiln>";
constexpr const char* entry_path = "/<kiln>/<entry>";

/// Enters the user's source as an include would, without its path ever being pasted into C++.
class SourcePragma : public clang::PragmaHandler {
public:
  explicit SourcePragma(const SourceText& source) : PragmaHandler(source_pragma), source_(source) {}

  void HandlePragma(clang::Preprocessor& preprocessor, clang::PragmaIntroducer introducer,
                    clang::Token& /*name*/) override {
    if (std::exchange(is_entered_, true))
      return;
    preprocessor.DiscardUntilEndOfDirective();
    clang::SourceManager& sources = preprocessor.getSourceManager();
    const std::string name = source_.path.empty() ? "<source>" : source_.path;
    const clang::FileEntryRef file =
        preprocessor.getFileManager().getVirtualFileRef(name, static_cast<off_t>(source_.text.size()), 0);
    sources.overrideFileContents(file, llvm::MemoryBuffer::getMemBuffer(source_.text, name));
    preprocessor.markIncluded(file);
    preprocessor.EnterSourceFile(sources.createFileID(file, introducer.Loc, clang::SrcMgr::C_User), nullptr,
                                 introducer.Loc);
  }

private:
  const SourceText& source_;
  bool is_entered_ = false;
};

class SourceConsumer : public PortableEmitter {
public:
  SourceConsumer(clang::CompilerInstance& compiler, llvm::LLVMContext& context, ParsedKernel& result)
      : PortableEmitter(compiler), context_(context), result_(result) {}

  void HandleTranslationUnit(clang::ASTContext& ast) override {
    if (ast.getDiagnostics().hasErrorOccurred())
      return;
    // The source may have launches of its own.
    const clang::FunctionDecl* entry = nullptr;
    for (const clang::FunctionDecl* instance : detail_instances(ast, "kernel_entry"))
      if (functor_name(*instance).starts_with("__kiln_functor"))
        entry = instance;
    std::optional<ArgumentMap> arguments = entry ? map_arguments(*entry, result_.name) : std::nullopt;
    if (!arguments || !generate(context_, entry))
      return;
    result_.arguments = std::move(*arguments);
    result_.module = extract_kernel(*function_for(*entry));
  }

private:
  llvm::LLVMContext& context_;
  ParsedKernel& result_;
};

class SourceAction : public clang::ASTFrontendAction {
public:
  SourceAction(const SourceText& source, llvm::LLVMContext& context, ParsedKernel& result)
      : source_(source), context_(context), result_(result) {}

protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef /*file*/) override {
    compiler.getPreprocessor().AddPragmaHandler(new SourcePragma(source_));
    return std::make_unique<SourceConsumer>(compiler, context_, result_);
  }

private:
  const SourceText& source_;
  llvm::LLVMContext& context_;
  ParsedKernel& result_;
};

/// Clang's driver searches the system for its C++ headers, which is worth doing only once.
const clang::CompilerInvocation& base_invocation(const std::string& standard) {
  static std::map<std::string, std::unique_ptr<clang::CompilerInvocation>> invocations;
  std::unique_ptr<clang::CompilerInvocation>& invocation = invocations[standard];
  if (!invocation) {
    const clang::LangStandard* known = clang::LangStandard::getLangStandardForName(standard);
    if (!known || !known->isCPlusPlus20())
      throw CompileError(
          fmt::format("'{}' is not a standard of C++20 or later, such as c++20 or gnu++23", standard));
    const std::string executable = executable_path();
    const std::string resources = resource_directory();
    const std::string headers = include_directory();
    const std::string standard_flag = "-std=" + standard;
    invocation = clang::createInvocation({executable.c_str(), "--driver-mode=g++", "--no-default-config",
                                          "-resource-dir", resources.c_str(), "-isystem", headers.c_str(),
                                          standard_flag.c_str(), "-O2", "-fno-math-errno", "-w", "-D__KILN__",
                                          "-xc++", entry_path});
    if (!invocation)
      throw CompileError("Clang's driver could not set up a compile");
    invocation->getFrontendOpts().DisableFree = false;
    // Clang would otherwise print its count of errors to the application's stderr.
    invocation->getDiagnosticOpts().ShowCarets = false;
  }
  return *invocation;
}

std::shared_ptr<clang::CompilerInvocation> invocation_for(const SourceOptions& options) {
  auto invocation = std::make_shared<clang::CompilerInvocation>(base_invocation(options.standard));
  invocation->getHeaderSearchOpts().AddPath(memory_directory, clang::frontend::Angled, false, true);
  for (const std::string& path : options.include_paths)
    invocation->getHeaderSearchOpts().AddPath(path, clang::frontend::Angled, false, true);

  return invocation;
}

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> memory_files(const SourceKernel& kernel) {
  auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  files->addFile(entry_path, 0, llvm::MemoryBuffer::getMemBufferCopy(entry_source(kernel)));
  files->addFile(fmt::format("{}/{}", memory_directory, defines_header), 0,
                 llvm::MemoryBuffer::getMemBufferCopy(defines_source(kernel.source.options.defines)));
  for (const auto& [name, text] : kernel.source.options.headers)
    if (!files->addFile(fmt::format("{}/{}", memory_directory, name), 0,
                        llvm::MemoryBuffer::getMemBuffer(text)))
      throw CompileError(fmt::format("the in-memory header '{}' clashes with another", name));
  return files;
}

/// The system's headers and Kiln's do not change while an application runs.
std::vector<std::string> unchanging_directories(const SourceOptions& options) {
  std::vector<std::string> directories{memory_directory};
  for (const auto& entry : base_invocation(options.standard).getHeaderSearchOpts().UserEntries)
    if (entry.Group != clang::frontend::Angled)
      directories.push_back(entry.Path);
  return directories;
}

/// Leaves out the notes that trace how the generated code instantiates the kernel.
class SourceDiagnosticPrinter : public clang::TextDiagnosticPrinter {
public:
  using TextDiagnosticPrinter::TextDiagnosticPrinter;

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic& diagnostic) override {
    llvm::SmallString<256> message;
    diagnostic.FormatDiagnostic(message);
    if (level != clang::DiagnosticsEngine::Note || !message.str().contains("__kiln_functor"))
      TextDiagnosticPrinter::HandleDiagnostic(level, diagnostic);
  }
};

/// Drops the lines that only point into the generated file.
std::string without_generated_lines(llvm::StringRef diagnostics) {
  std::string text;
  for (const llvm::StringRef line : llvm::split(diagnostics.rtrim(), '\n'))
    if (!line.starts_with("In file included from") || !line.contains(entry_path))
      text += "\n" + line.str();
  return text;
}

} // namespace

ParsedKernel parse_source(const SourceKernel& kernel, llvm::LLVMContext& context) {
  const auto disk =
      llvm::makeIntrusiveRefCnt<RecordingFileSystem>(unchanging_directories(kernel.source.options));
  const auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(disk);
  files->pushOverlay(memory_files(kernel));

  std::string diagnostics;
  llvm::raw_string_ostream diagnostic_stream(diagnostics);
  clang::DiagnosticOptions printing;
  printing.ShowPresumedLoc = true;
  SourceDiagnosticPrinter printer(diagnostic_stream, printing);

  clang::CompilerInstance compiler(invocation_for(kernel.source.options));
  compiler.setVirtualFileSystem(files);
  compiler.createDiagnostics(&printer, false);
  ParsedKernel result{
      .name = llvm::StringRef(kernel.name).trim().str(), .module = {}, .arguments = {}, .dependencies = {}};
  SourceAction action(kernel.source, context, result);
  if (!compiler.ExecuteAction(action) || !result.module)
    throw CompileError(fmt::format("cannot compile {}({}):{}", result.name, fmt::join(kernel.types, ", "),
                                   without_generated_lines(diagnostics)));
  result.dependencies = disk->dependencies();
  return result;
}

} // namespace kiln::compiler

#include "frontend/parse.hpp"

#include "frontend/dialect.hpp"
#include "frontend/entry_source.hpp"
#include "frontend/installation.hpp"
#include "frontend/lenience.hpp"
#include "frontend/recording_file_system.hpp"

#include <kiln/error.hpp>

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/Decl.h>
#include <clang/Driver/CreateInvocationFromArgs.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Pragma.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>

#include <fmt/format.h>

#include <map>

#include <job/build_flags.hpp>

namespace kiln::compiler {
namespace {

/// In-memory headers live here, and so do the generated files.
constexpr const char* memory_directory = "/<kiln>";
constexpr const char* entry_path = "/<kiln>/<entry>";

/// A precompiled header remembers its main file, and the one before it, by name.
std::string prefix_path(std::size_t index) { return fmt::format("{}.prefix{}", entry_path, index); }
std::string main_path(const Parse& parse) {
  return parse.is_prefix ? prefix_path(parse.precompiled.size()) : entry_path;
}
std::string precompiled_path(std::size_t index) {
  return fmt::format("{}/<precompiled{}>", memory_directory, index);
}

bool is_dialect(const SourceOptions& options) {
  return options.dialect.value_or(Dialect::cpp) != Dialect::cpp;
}

/// Enters the user's source as an include would, without its path ever being pasted into C++.
class SourcePragma : public clang::PragmaHandler {
public:
  explicit SourcePragma(const Parse& source) : PragmaHandler(source_pragma), source_(source) {}

  void HandlePragma(clang::Preprocessor& preprocessor, clang::PragmaIntroducer introducer,
                    clang::Token& /*name*/) override {
    if (std::exchange(is_entered_, true))
      return;
    preprocessor.DiscardUntilEndOfDirective();
    clang::SourceManager& sources = preprocessor.getSourceManager();
    const clang::FileEntryRef file = preprocessor.getFileManager().getVirtualFileRef(
        source_.path, static_cast<off_t>(source_.text.size()), 0);
    sources.overrideFileContents(file, llvm::MemoryBuffer::getMemBuffer(source_.text, source_.path));
    preprocessor.markIncluded(file);
    preprocessor.EnterSourceFile(sources.createFileID(file, introducer.Loc, clang::SrcMgr::C_User), nullptr,
                                 introducer.Loc);
  }

private:
  const Parse& source_;
  bool is_entered_ = false;
};

class ClockWatcher : public clang::PPCallbacks {
public:
  explicit ClockWatcher(RecordingFileSystem& recorder) : recorder_(recorder) {}

  void MacroExpands(const clang::Token& macro, const clang::MacroDefinition& /*definition*/,
                    clang::SourceRange /*range*/, const clang::MacroArgs* /*arguments*/) override {
    const llvm::StringRef name = macro.getIdentifierInfo()->getName();
    if (name == "__DATE__" || name == "__TIME__" || name == "__TIMESTAMP__")
      recorder_.note(name.str(), Dependency::Aspect::clock, {});
  }

private:
  RecordingFileSystem& recorder_;
};

/// Makes each function inline. That must come before its body is parsed, or Clang would give the body's
/// statics and classes of one name the same symbol.
class DefineOnDemand : public clang::ASTConsumer {
public:
  bool shouldSkipFunctionBody(clang::Decl* declaration) override {
    if (auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
        function && !function->isTemplated())
      function->setImplicitlyInline();
    return false;
  }
};

class ParseAction : public clang::ASTFrontendAction {
public:
  ParseAction(const Parse& parse, Parse::MakeConsumer make_consumer, RecordingFileSystem& recorder)
      : parse_(parse), make_consumer_(make_consumer), recorder_(recorder) {}

  clang::TranslationUnitKind getTranslationUnitKind() override {
    return parse_.is_prefix ? clang::TU_Prefix : clang::TU_Complete;
  }

protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef /*file*/) override {
    compiler.getPreprocessor().AddPragmaHandler(new SourcePragma(parse_));
    // A macro would break the standard library's attribute of this name.
    if (is_dialect(parse_.options))
      compiler.getPreprocessor().getIdentifierTable().get("__noinline__", clang::tok::kw___noinline__);
    compiler.getPreprocessor().addPPCallbacks(std::make_unique<ClockWatcher>(recorder_));
    if (!parse_.defines_on_demand)
      return make_consumer_(compiler);
    // None is skipped. This has the first consumer asked about each function before its body.
    compiler.getFrontendOpts().SkipFunctionBodies = true;
    std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
    consumers.push_back(std::make_unique<DefineOnDemand>());
    consumers.push_back(make_consumer_(compiler));
    return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
  }

private:
  const Parse& parse_;
  Parse::MakeConsumer make_consumer_;
  RecordingFileSystem& recorder_;
};

struct BaseInvocation {
  std::unique_ptr<clang::CompilerInvocation> invocation;
  /// What the driver looked at to choose a standard library.
  Dependencies dependencies;
};

/// Clang's driver searches the system for its C++ headers, which is worth doing only once.
const BaseInvocation& base_invocation(const std::string& standard) {
  static std::map<std::string, BaseInvocation> invocations;
  std::unique_ptr<clang::CompilerInvocation>& invocation = invocations[standard].invocation;
  if (!invocation) {
    const clang::LangStandard* known = clang::LangStandard::getLangStandardForName(standard);
    if (!known || !known->isCPlusPlus20())
      throw CompileError(
          fmt::format("'{}' is not a standard of C++20 or later, such as c++20 or gnu++23", standard));
    const std::string executable = executable_path();
    const std::string resources = resource_directory();
    const std::string headers = include_directory();
    const std::string standard_flag = "-std=" + standard;
    const std::string library_flag = standard_library_flag();
    const auto disk =
        llvm::makeIntrusiveRefCnt<RecordingFileSystem>(memory_directory, std::vector<std::string>{""});
    clang::CreateInvocationOptions driver;
    driver.VFS = disk;
    invocation = clang::createInvocation({executable.c_str(), "--driver-mode=g++", "--no-default-config",
                                          "-resource-dir", resources.c_str(), "-isystem", headers.c_str(),
                                          standard_flag.c_str(), library_flag.c_str(), "-O2",
                                          "-fno-math-errno", "-w", "-D__KILN__", "-xc++", entry_path},
                                         driver);
    invocations[standard].dependencies = disk->dependencies();
    invocations[standard].dependencies.push_back(
        Dependency::observe(gcc_directory, Dependency::Aspect::type, true));
    if (!invocation)
      throw CompileError("Clang's driver could not set up a compile");
    invocation->getFrontendOpts().DisableFree = false;
    // With modules, Clang looks every builtin up in the precompiled header, and loads what it finds.
    invocation->getLangOpts().Modules = false;
    invocation->getLangOpts().CPlusPlusModules = false;
    invocation->getLangOpts().ModulesLocalVisibility = false;
    // Clang would otherwise print its count of errors to the application's stderr.
    invocation->getDiagnosticOpts().ShowCarets = false;
  }
  return invocations[standard];
}

std::shared_ptr<clang::CompilerInvocation> invocation_for(const Parse& parse) {
  const SourceOptions& options = parse.options;
  auto invocation =
      std::make_shared<clang::CompilerInvocation>(*base_invocation(options.standard).invocation);
  invocation->getHeaderSearchOpts().AddPath(memory_directory, clang::frontend::Angled, false, true);
  for (const std::string& path : options.include_paths)
    invocation->getHeaderSearchOpts().AddPath(path, clang::frontend::Angled, false, true);
  invocation->getFrontendOpts().Inputs = {{main_path(parse), clang::Language::CXX}};
  invocation->getLangOpts().DeclSpecKeyword = is_dialect(options);
  invocation->getLangOpts().CompilingPCH = parse.is_prefix;
  invocation->getLangOpts().PCHInstantiateTemplates = parse.is_prefix;
  if (!parse.precompiled.empty()) {
    invocation->getPreprocessorOpts().ImplicitPCHInclude = precompiled_path(parse.precompiled.size() - 1);
    // Clang would go by sizes and times. Kiln has checked the contents.
    invocation->getPreprocessorOpts().DisablePCHOrModuleValidation =
        clang::DisableValidationForModuleKind::PCH;
  }
  return invocation;
}

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> memory_files(const Parse& parse) {
  auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  files->addFile(main_path(parse), 0, llvm::MemoryBuffer::getMemBuffer(parse.main));
  for (const auto [index, preamble] : llvm::enumerate(parse.precompiled)) {
    files->addFile(prefix_path(index), 0, llvm::MemoryBuffer::getMemBuffer(preamble->main));
    files->addFile(precompiled_path(index), 0,
                   llvm::MemoryBuffer::getMemBuffer(preamble->precompiled, "", false));
  }
  files->addFile(fmt::format("{}/{}", memory_directory, defines_header), 0,
                 llvm::MemoryBuffer::getMemBufferCopy(defines_source(parse.options.defines)));
  for (const auto& [name, text] : parse.options.headers)
    if (!files->addFile(fmt::format("{}/{}", memory_directory, name), 0,
                        llvm::MemoryBuffer::getMemBuffer(text)))
      throw CompileError(fmt::format("the in-memory header '{}' clashes with another", name));
  // Adding fails for one that the user has replaced.
  if (static const std::vector supplied = dialect_headers(); is_dialect(parse.options))
    for (const auto& [name, text] : supplied)
      files->addFile(fmt::format("{}/{}", memory_directory, name), 0, llvm::MemoryBuffer::getMemBuffer(text));
  return files;
}

std::vector<std::string> system_directories(const SourceOptions& options) {
  std::vector<std::string> directories;
  for (const auto& entry : base_invocation(options.standard).invocation->getHeaderSearchOpts().UserEntries)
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

Parse::Result Parse::run(MakeConsumer make_consumer) const {
  const auto disk =
      llvm::makeIntrusiveRefCnt<RecordingFileSystem>(memory_directory, system_directories(options));
  const auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(disk);
  files->pushOverlay(memory_files(*this));

  std::string diagnostics;
  llvm::raw_string_ostream diagnostic_stream(diagnostics);
  clang::DiagnosticOptions printing;
  printing.ShowPresumedLoc = true;
  SourceDiagnosticPrinter printer(diagnostic_stream, printing);

  clang::CompilerInstance compiler(invocation_for(*this));
  compiler.setVirtualFileSystem(files);
  compiler.createDiagnostics(&printer, false);
  if (is_dialect(options))
    be_as_lenient_as_nvcc(compiler);
  ParseAction action(*this, make_consumer, *disk);
  const bool has_errors = !compiler.ExecuteAction(action);
  Result result{.has_errors = has_errors,
                .diagnostics = without_generated_lines(diagnostics),
                .dependencies = disk->dependencies()};
  // A precompiled header has them already.
  if (precompiled.empty())
    llvm::append_range(result.dependencies, base_invocation(options.standard).dependencies);
  return result;
}

} // namespace kiln::compiler

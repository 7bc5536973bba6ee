#include "commands.hpp"

#include <frontend/capture.hpp>
#include <frontend/installation.hpp>
#include <targets/machine.hpp>

#include <clang/Basic/Stack.h>
#include <clang/Driver/Compilation.h>
#include <clang/Driver/Driver.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/FrontendTool/Utils.h>
#include <llvm/Support/StringSaver.h>
#include <llvm/TargetParser/Host.h>

namespace kiln::tool {
namespace {

/// Diagnostics from before Clang has read its options.
class EarlyDiagnostics {
public:
  EarlyDiagnostics() { printer_.setPrefix("kiln-c++"); }
  clang::DiagnosticsEngine& engine() { return engine_; }

private:
  clang::DiagnosticOptions options_;
  clang::TextDiagnosticPrinter printer_{llvm::errs(), options_};
  clang::DiagnosticsEngine engine_{clang::DiagnosticIDs::create(), options_, &printer_, false};
};

/// `arguments` are the executable, `-cc1`, and its options.
int run_front_end(llvm::SmallVectorImpl<const char*>& arguments) {
  if (llvm::StringRef(arguments[1]) != "-cc1")
    throw std::runtime_error(
        "kiln-c++ cannot assemble; add -fno-integrated-as, or use another compiler for assembly files");
  compiler::initialize_llvm_targets();
  compiler::enable_kernel_capture();

  EarlyDiagnostics diagnostics;
  auto invocation = std::make_shared<clang::CompilerInvocation>();
  if (!clang::CompilerInvocation::CreateFromArgs(*invocation, llvm::ArrayRef(arguments).drop_front(2),
                                                 diagnostics.engine(), arguments[0]))
    return 1;
  clang::CompilerInstance compiler(std::move(invocation));
  compiler.createVirtualFileSystem();
  compiler.createDiagnostics();
  return clang::ExecuteCompilerInvocation(&compiler) ? 0 : 1;
}

/// The user's options come after Kiln's defaults, and the library after the user's inputs.
llvm::SmallVector<const char*> with_kiln_options(llvm::ArrayRef<const char*> given,
                                                 llvm::StringSaver& strings) {
  const auto keep = [&](const std::string& text) { return strings.save(text).data(); };
  llvm::SmallVector<const char*> arguments{given[0],
                                           "--driver-mode=g++",
                                           "--start-no-unused-arguments",
                                           "-resource-dir",
                                           keep(compiler::resource_directory()),
                                           "-std=gnu++20",
                                           keep(compiler::standard_library_flag()),
                                           "-D__KILN__",
                                           "-isystem",
                                           keep(compiler::include_directory()),
                                           "--end-no-unused-arguments"};
  llvm::append_range(arguments, given.drop_front());
  // A linker input counts as an input, and would turn `kiln-c++ -v` into a link.
  if (llvm::any_of(given.drop_front(),
                   [](llvm::StringRef argument) { return !argument.starts_with("-") || argument == "-"; })) {
    const char* libraries = keep(compiler::library_directory());
    arguments.append({"--start-no-unused-arguments", "-L", libraries, "-Xlinker", "-rpath", "-Xlinker",
                      libraries, "-lkiln", "--end-no-unused-arguments"});
  }
  return arguments;
}

} // namespace

int run_cxx(std::span<char*> arguments) {
  clang::noteBottomOfStack();
  llvm::SmallVector<const char*> given(arguments.begin(), arguments.end());
  llvm::BumpPtrAllocator allocator;
  if (llvm::Error error = clang::driver::expandResponseFiles(given, false, allocator))
    throw std::runtime_error(llvm::toString(std::move(error)));
  if (given.size() > 1 && llvm::StringRef(given[1]).starts_with("-cc1"))
    return run_front_end(given);

  EarlyDiagnostics diagnostics;
  clang::driver::Driver driver(compiler::executable_path().string(), llvm::sys::getDefaultTargetTriple(),
                               diagnostics.engine());
  llvm::StringSaver strings(allocator);
  const std::unique_ptr<clang::driver::Compilation> compilation(
      driver.BuildCompilation(with_kiln_options(given, strings)));
  if (!compilation || compilation->containsError())
    return 1;
  llvm::SmallVector<std::pair<int, const clang::driver::Command*>> failures;
  const int status = driver.ExecuteCompilation(*compilation, failures);
  return status == 0 && failures.empty() ? 0 : 1;
}

} // namespace kiln::tool

// The way in from run-time source: Clang parses the user's text between Kiln's device header and a
// generated instantiation of the kernel.
#include "frontend/source.hpp"

#include "frontend/entries.hpp"
#include "frontend/entry_source.hpp"
#include "frontend/extract.hpp"
#include "frontend/parse.hpp"
#include "frontend/portable_emitter.hpp"
#include "frontend/preamble.hpp"

#include <kiln/error.hpp>

#include <clang/AST/ASTContext.h>

#include <fmt/format.h>
#include <llvm/IR/Module.h>

namespace kiln::compiler {
namespace {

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

class LibraryConsumer : public PortableEmitter {
public:
  LibraryConsumer(clang::CompilerInstance& compiler, llvm::LLVMContext& context, ParsedKernel& result)
      : PortableEmitter(compiler), context_(context), result_(result) {}

  void HandleTranslationUnit(clang::ASTContext& ast) override {
    if (!ast.getDiagnostics().hasErrorOccurred() && generate(context_, {}))
      result_.module = extract_library(module());
  }

private:
  llvm::LLVMContext& context_;
  ParsedKernel& result_;
};

/// Keeps the lines and columns of the rest.
std::string with_start_blanked(std::string text, std::size_t bytes) {
  std::replace_if(
      text.begin(), text.begin() + static_cast<std::ptrdiff_t>(bytes),
      [](char character) { return character != '\n' && character != '\r'; }, ' ');
  return text;
}

/// Parses `source` and then `entry`. `what` is for the error.
template <class Consumer> void parse_into(ParsedKernel& parsed, const SourceText& source,
                                          const std::string& entry, const std::string& what,
                                          const CacheSettings& cache, llvm::LLVMContext& context) {
  const auto parse_after = [&](const Preamble& preamble) {
    const std::string text = with_start_blanked(source.text, preamble.source_bytes);
    const Parse parse{.options = source.options,
                      .main = source_prefix(preamble.source_bytes == 0) + entry,
                      .path = source.path.empty() ? "<source>" : source.path,
                      .text = text,
                      .precompiled = preamble.precompiled};
    Parse::Result result = parse.run([&](clang::CompilerInstance& compiler) {
      return std::make_unique<Consumer>(compiler, context, parsed);
    });
    parsed.used_preamble = !preamble.precompiled.empty();
    parsed.dependencies = preamble.dependencies;
    llvm::append_range(parsed.dependencies, result.dependencies);
    return result;
  };

  // Errors come from a parse of the whole, so that they name the user's own lines.
  if (const auto preamble = find_preamble(source, cache); preamble && !parse_after(*preamble).has_errors)
    return;
  if (const Parse::Result result = parse_after({}); result.has_errors)
    throw CompileError(fmt::format("cannot compile {}:{}", what, result.diagnostics));
}

} // namespace

ParsedKernel parse_source(const SourceKernel& kernel, bool is_device_function, const CacheSettings& cache,
                          llvm::LLVMContext& context) {
  ParsedKernel parsed;
  parsed.name = llvm::StringRef(kernel.name).trim();
  const std::string what = fmt::format("{}({})", parsed.name, fmt::join(kernel.types, ", "));
  parse_into<SourceConsumer>(parsed, kernel.source, entry_source(kernel, is_device_function), what, cache,
                             context);
  if (!parsed.module)
    throw CompileError(fmt::format("cannot compile {}: the source hides the kernel from the compiler", what));
  return parsed;
}

ParsedKernel parse_library(const SourceText& source, const CacheSettings& cache, llvm::LLVMContext& context) {
  ParsedKernel parsed;
  parse_into<LibraryConsumer>(parsed, source, "", "a source in .link", cache, context);
  return parsed;
}

} // namespace kiln::compiler

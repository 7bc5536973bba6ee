// The way in from run-time source: Clang parses the user's text between Kiln's device header and a
// generated instantiation of the kernel.
#include "frontend/source.hpp"

#include "frontend/dialect.hpp"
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

enum class Wanted : std::uint8_t { kernel, library, list };

class SourceConsumer : public PortableEmitter {
public:
  SourceConsumer(clang::CompilerInstance& compiler, const SourceText& source, Wanted wanted,
                 llvm::LLVMContext& context, ParsedKernel& result)
      : PortableEmitter(compiler), source_(source), wanted_(wanted), context_(context), result_(result) {}

  void HandleTranslationUnit(clang::ASTContext& ast) override {
    if (ast.getDiagnostics().hasErrorOccurred())
      return;
    if (wanted_ == Wanted::kernel)
      emit_kernel(ast);
    else if (wanted_ == Wanted::list)
      result_.kernels = list_kernels(ast);
    else if (generate_for({}))
      result_.module = extract_library(module());
  }

private:
  bool generate_for(llvm::ArrayRef<const clang::FunctionDecl*> roots) {
    if (!generate(context_, roots))
      return false;
    if (source_.is_cuda_or_hip())
      adapt_dialect(module(), [this](llvm::StringRef symbol) { return declaration_of(symbol); });
    return true;
  }

  void emit_kernel(clang::ASTContext& ast) {
    // The source may have launches of its own.
    const clang::FunctionDecl* entry = nullptr;
    for (const clang::FunctionDecl* instance : detail_instances(ast, "kernel_entry"))
      if (functor_name(*instance).starts_with("__kiln_functor"))
        entry = instance;
    std::optional<ArgumentMap> arguments = entry ? map_arguments(*entry, result_.name) : std::nullopt;
    if (!arguments || !generate_for(entry))
      return;
    result_.arguments = std::move(*arguments);
    result_.arguments.has_foreign_types = source_.is_cuda_or_hip();
    result_.module = extract_kernel(*function_for(*entry));
    for (const llvm::Function& function : *result_.module)
      result_.max_threads =
          function.getFnAttributeAsParsedInteger(max_threads_attribute, result_.max_threads);
  }

  const SourceText& source_;
  Wanted wanted_;
  llvm::LLVMContext& context_;
  ParsedKernel& result_;
};

/// Clang would only say what it did not expect.
std::string explanation(const SourceText& source, llvm::StringRef diagnostics) {
  if (!source.is_cuda_or_hip())
    return {};
  if (diagnostics.contains("<<<") || diagnostics.contains("hipLaunchKernelGGL"))
    return "\nnote: a launch in source is not supported, from the device or the host; launch each kernel "
           "through Kiln";
  if (llvm::any_of(
          std::array{"namespace 'cuda'", "namespace 'nvcuda'", "namespace 'cooperative_groups'", "'wmma'"},
          [&](const char* name) { return diagnostics.contains(name); }))
    return "\nnote: mma.h, asynchronous copies, and most of libcu++ and of cooperative groups are not "
           "supported";
  if (diagnostics.contains("call to '__kiln_entry_for'"))
    return "\nnote: a kernel returns void; give a template its arguments, and an overloaded kernel its types";
  return {};
}

/// Parses `source` and then `entry`. `what` is for the error.
void parse_into(ParsedKernel& parsed, Wanted wanted, const SourceText& source, const std::string& entry,
                const std::string& what, const CacheSettings& cache, llvm::LLVMContext& context) {
  if (source.is_opencl())
    throw CompileError(
        fmt::format("cannot compile {}: only an OpenCL device's own driver compiles OpenCL C", what));
  const auto parse = [&](const Preambles& preambles) {
    std::string text;
    Parse rest = parse_after(preambles, source, entry, text);
    rest.defines_on_demand = wanted == Wanted::kernel;
    Parse::Result result = rest.run([&](clang::CompilerInstance& compiler) {
      return std::make_unique<SourceConsumer>(compiler, source, wanted, context, parsed);
    });
    parsed.used_preamble = !preambles.empty();
    parsed.dependencies.clear();
    for (const std::shared_ptr<const Preamble>& preamble : preambles)
      llvm::append_range(parsed.dependencies, preamble->dependencies);
    llvm::append_range(parsed.dependencies, result.dependencies);
    return result;
  };
  // Errors come from a parse of the whole, so that they name the user's own lines.
  if (const Preambles preambles = find_preambles(source, wanted != Wanted::library, cache);
      !preambles.empty() && !parse(preambles).has_errors)
    return;
  if (const Parse::Result result = parse({}); result.has_errors)
    throw CompileError(fmt::format("cannot compile {}:{}{}", what, result.diagnostics,
                                   explanation(source, result.diagnostics)));
}

} // namespace

ParsedKernel parse_source(const SourceKernel& kernel, bool is_device_function, const CacheSettings& cache,
                          llvm::LLVMContext& context) {
  ParsedKernel parsed;
  parsed.name = llvm::StringRef(kernel.name).trim();
  const std::string what = fmt::format("{}({})", parsed.name, fmt::join(kernel.types, ", "));
  parse_into(parsed, Wanted::kernel, kernel.source, entry_source(kernel, is_device_function), what, cache,
             context);
  if (!parsed.module)
    throw CompileError(fmt::format("cannot compile {}: the source hides the kernel from the compiler", what));
  return parsed;
}

ParsedKernel parse_library(const SourceText& source, const CacheSettings& cache, llvm::LLVMContext& context) {
  ParsedKernel parsed;
  parse_into(parsed, Wanted::library, source, "", "a source in .link", cache, context);
  return parsed;
}

ParsedKernel list_source(const SourceText& source, const CacheSettings& cache, llvm::LLVMContext& context) {
  if (source.dialect() == Dialect::cpp)
    throw CompileError("only CUDA, HIP and OpenCL source marks its kernels; in C++ any function can be one");
  ParsedKernel parsed;
  parse_into(parsed, Wanted::list, source, "", source.path.empty() ? "the source" : source.path, cache,
             context);
  return parsed;
}

} // namespace kiln::compiler

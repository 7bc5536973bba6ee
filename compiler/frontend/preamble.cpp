#include "frontend/preamble.hpp"

#include "frontend/entry_source.hpp"
#include "frontend/parse.hpp"

#include <job/encoding.hpp>

#include <clang/Lex/Lexer.h>
#include <clang/Serialization/ASTWriter.h>

#include <filesystem>
#include <list>

namespace kiln::compiler {
namespace {

/// Up to the last of the includes that have only comments, macros and `#pragma once` before them.
std::size_t leading_includes(const std::string& text) {
  clang::LangOptions language;
  language.LineComment = true;
  clang::Lexer lexer({}, language, text.data(), text.data(), text.data() + text.size());
  clang::Token token{};
  const auto next_word = [&] {
    lexer.LexFromRawLexer(token);
    return token.is(clang::tok::raw_identifier) && !token.isAtStartOfLine() ? token.getRawIdentifier() : "";
  };

  std::size_t end = 0;
  for (next_word(); token.is(clang::tok::hash);) {
    const llvm::StringRef directive = next_word();
    if (directive != "include" && directive != "define" && (directive != "pragma" || next_word() != "once"))
      break;
    while (!token.is(clang::tok::eof) && !token.isAtStartOfLine())
      next_word();
    if (directive == "include")
      end = lexer.getCurrentBufferOffset() - token.getLength();
  }
  return std::min(end, text.size());
}

/// The part of `source` that its preamble depends on. Sources without includes all have the same.
SourceText preamble_of(const SourceText& source) {
  const std::size_t bytes = leading_includes(source.text);
  if (bytes == 0)
    return {.path = "<includes>", .text = {}, .options = {.standard = source.options.standard}};
  return {.path = std::filesystem::path(source.path).replace_filename("<includes>"),
          .text = source.text.substr(0, bytes),
          .options = source.options};
}

std::shared_ptr<const Preamble> precompile(const SourceText& includes) {
  const auto buffer = std::make_shared<clang::PCHBuffer>();
  const Parse parse{.options = includes.options, .main = {}, .path = includes.path, .text = includes.text};
  Parse::Result result = parse.run([&](clang::CompilerInstance& compiler) {
    return std::make_unique<clang::PCHGenerator>(
        compiler.getPreprocessor(), compiler.getModuleCache(), "", "", buffer, compiler.getCodeGenOpts(),
        llvm::ArrayRef<std::shared_ptr<clang::ModuleFileExtension>>(), false, false);
  });
  if (result.has_errors || !buffer->IsComplete)
    return nullptr;
  return std::make_shared<const Preamble>(Preamble{.precompiled = {buffer->Data.begin(), buffer->Data.end()},
                                                   .source_bytes = includes.text.size(),
                                                   .dependencies = std::move(result.dependencies)});
}

} // namespace

std::shared_ptr<const Preamble> find_preamble(const SourceText& source) {
  struct Seen {
    Hash key;
    std::shared_ptr<const Preamble> preamble;
  };
  // Each can take tens of megabytes. The most recently used comes first.
  constexpr std::size_t kept = 8;
  static std::list<Seen> recent;

  const SourceText includes = preamble_of(source);
  const Hash key = hash_bytes(encode(includes));
  const auto seen = std::ranges::find(recent, key, &Seen::key);
  if (seen == recent.end()) {
    recent.push_front({.key = key, .preamble = nullptr});
    recent.resize(std::min(recent.size(), kept));
    return nullptr;
  }
  recent.splice(recent.begin(), recent, seen);
  if (!seen->preamble || !std::ranges::all_of(seen->preamble->dependencies, &Dependency::is_current))
    seen->preamble = precompile(includes);

  // A header that includes the source would have read it from the disk, where it may differ.
  const auto is_source = [&](const Dependency& header) {
    std::error_code missing;
    return header.content && std::filesystem::equivalent(header.path, source.path, missing);
  };
  return seen->preamble && std::ranges::none_of(seen->preamble->dependencies, is_source) ? seen->preamble
                                                                                         : nullptr;
}

} // namespace kiln::compiler

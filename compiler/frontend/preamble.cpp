#include "frontend/preamble.hpp"

#include "frontend/entry_source.hpp"
#include "frontend/installation.hpp"
#include "frontend/parse.hpp"

#include <job/environment.hpp>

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
  result.dependencies.insert(result.dependencies.begin(), compiler_dependency());
  return std::make_shared<const Preamble>(
      Preamble{.dependencies = std::move(result.dependencies),
               .source_bytes = includes.text.size(),
               .precompiled = {buffer->Data.begin(), buffer->Data.end()}});
}

std::shared_ptr<const Preamble> read_preamble(const DiskCache& disk, const Hash& key) {
  const std::optional<std::string> bytes = disk.read(key, DiskCache::Kind::header).payload;
  auto preamble = bytes ? std::make_shared<const Preamble>(decode<Preamble>(*bytes)) : nullptr;
  return preamble && !first_changed(preamble->dependencies) ? preamble : nullptr;
}

std::shared_ptr<const Preamble> read_or_make(const SourceText& includes, const Hash& key,
                                             const CacheSettings& cache, bool is_new) {
  DiskCache disk(cache);
  if (auto preamble = read_preamble(disk, key))
    return preamble;
  // Precompiling costs more than parsing once, and macros are often another kernel's each time.
  const bool has_macros = !includes.options.defines.empty() || !includes.options.headers.empty() ||
                          includes.text.find("define") != std::string::npos;
  if (is_new && (has_macros || includes.text.empty()))
    return nullptr;
  const Descriptor claim = disk.claim(key);
  if (auto preamble = read_preamble(disk, key))
    return preamble;
  auto preamble = precompile(includes);
  if (preamble)
    disk.write(key, DiskCache::Kind::header, encode(*preamble));
  return preamble;
}

} // namespace

std::shared_ptr<const Preamble> find_preamble(const SourceText& source, const CacheSettings& cache) {
  struct Seen {
    Hash key;
    std::shared_ptr<const Preamble> preamble;
  };
  // Each can take tens of megabytes. The most recently used comes first.
  constexpr std::size_t kept = 8;
  static std::list<Seen> recent;

  const SourceText includes = preamble_of(source);
  const Hash key = hash_bytes(encode(includes) + search_settings() + compiler_dependency().path +
                              compiler_dependency().seen.hex());
  const auto seen = std::ranges::find(recent, key, &Seen::key);
  const bool is_new = seen == recent.end();
  if (is_new)
    recent.push_front({.key = key, .preamble = nullptr});
  else
    recent.splice(recent.begin(), recent, seen);
  recent.resize(std::min(recent.size(), kept));
  std::shared_ptr<const Preamble>& preamble = recent.front().preamble;
  if (!preamble || first_changed(without_system(preamble->dependencies)))
    preamble = read_or_make(includes, key, cache, is_new);

  // A header that includes the source would have read it from the disk, where it may differ.
  const auto is_source = [&](const Dependency& header) {
    std::error_code missing;
    return !header.is_system && std::filesystem::equivalent(header.path, source.path, missing);
  };
  return preamble && std::ranges::none_of(preamble->dependencies, is_source) ? preamble : nullptr;
}

} // namespace kiln::compiler

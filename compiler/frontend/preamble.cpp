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

/// What is precompiled: Kiln's own header, a source's leading includes on top of that, or then all of it.
struct Layer {
  SourceText part;
  bool is_whole = false;
  /// Precompiling costs more than parsing once, so any other must be seen twice first.
  bool is_likely_to_recur = false;
};

Layer base_of(const SourceText& source, bool has_more) {
  return {.part = {.path = "<includes>",
                   .text = {},
                   .options = {.standard = source.options.standard, .dialect = source.options.dialect}},
          .is_likely_to_recur = has_more || source.is_cuda_or_hip()};
}

Layer includes_of(const SourceText& source, std::size_t bytes, bool is_module) {
  std::string text = source.text.substr(0, bytes);
  // Macros are often another kernel's each time.
  const bool has_macros = !source.options.defines.empty() || !source.options.headers.empty() ||
                          text.find("define") != std::string::npos;
  return {.part = {.path = std::filesystem::path(source.path).replace_filename("<includes>"),
                   .text = std::move(text),
                   .options = source.options},
          .is_likely_to_recur = is_module || !has_macros};
}

std::shared_ptr<const Preamble> precompile(const Layer& layer, const Preambles& before) {
  const auto buffer = std::make_shared<clang::PCHBuffer>();
  std::string text;
  Parse parse = parse_after(before, layer.part, "", text);
  parse.is_prefix = true;
  parse.defines_on_demand = layer.is_whole;
  Parse::Result result = parse.run([&](clang::CompilerInstance& compiler) {
    return std::make_unique<clang::PCHGenerator>(
        compiler.getPreprocessor(), compiler.getModuleCache(), "", "", buffer, compiler.getCodeGenOpts(),
        llvm::ArrayRef<std::shared_ptr<clang::ModuleFileExtension>>(), false, false);
  });
  if (result.has_errors || !buffer->IsComplete)
    return nullptr;
  result.dependencies.insert(result.dependencies.begin(), compiler_dependency());
  std::string bytes(buffer->Data.begin(), buffer->Data.end());
  return std::make_shared<const Preamble>(Preamble{.dependencies = std::move(result.dependencies),
                                                   .source_bytes = layer.part.text.size(),
                                                   .main = parse.main,
                                                   .hash = hash_bytes(bytes),
                                                   .precompiled = std::move(bytes)});
}

std::shared_ptr<const Preamble> read_preamble(const DiskCache& disk, const Hash& key) {
  const std::optional<std::string> bytes = disk.read(key, DiskCache::Kind::header).payload;
  auto preamble = bytes ? std::make_shared<const Preamble>(decode<Preamble>(*bytes)) : nullptr;
  return preamble && !first_changed(preamble->dependencies) ? preamble : nullptr;
}

std::shared_ptr<const Preamble> read_or_make(const Layer& layer, const Preambles& before, const Hash& key,
                                             const CacheSettings& cache, bool may_make) {
  DiskCache disk(cache);
  if (auto preamble = read_preamble(disk, key); preamble || !may_make)
    return preamble;
  const Descriptor claim = disk.claim(key);
  if (auto preamble = read_preamble(disk, key))
    return preamble;
  auto preamble = precompile(layer, before);
  if (preamble)
    disk.write(key, DiskCache::Kind::header, encode(*preamble));
  return preamble;
}

std::shared_ptr<const Preamble> find_preamble(const Layer& layer, const Preambles& before,
                                              const CacheSettings& cache) {
  struct Seen {
    Hash key;
    std::shared_ptr<const Preamble> preamble;
  };
  // Each can take tens of megabytes. The most recently used comes first.
  constexpr std::size_t kept = 8;
  static std::list<Seen> recent;

  const Hash key =
      hash_bytes(encode(layer.part) + search_settings() + compiler_dependency().path +
                 compiler_dependency().seen.hex() + (before.empty() ? "" : before.back()->hash.hex()));
  const auto seen = std::ranges::find(recent, key, &Seen::key);
  const bool is_new = seen == recent.end();
  if (is_new)
    recent.push_front({.key = key, .preamble = nullptr});
  else
    recent.splice(recent.begin(), recent, seen);
  recent.resize(std::min(recent.size(), kept));

  std::shared_ptr<const Preamble>& preamble = recent.front().preamble;
  if (!preamble || first_changed(without_system(preamble->dependencies)))
    preamble = read_or_make(layer, before, key, cache, layer.is_likely_to_recur || !is_new);
  return preamble;
}

/// Keeps the lines and columns of the rest.
std::string with_start_blanked(std::string text, std::size_t bytes) {
  std::replace_if(
      text.begin(), text.begin() + static_cast<std::ptrdiff_t>(bytes),
      [](char character) { return character != '\n' && character != '\r'; }, ' ');
  return text;
}

} // namespace

Preambles find_preambles(const SourceText& source, bool may_be_whole, const CacheSettings& cache) {
  constexpr std::size_t large_source = 8 << 10;
  constexpr std::size_t several_kernels = 3;
  const bool is_large = may_be_whole && (source.text.size() >= large_source ||
                                         llvm::StringRef(source.text).count("__global__") >= several_kernels);
  const bool is_module = is_large && source.is_cuda_or_hip();

  const std::size_t include_bytes = leading_includes(source.text);
  std::vector layers{base_of(source, include_bytes != 0)};
  if (include_bytes != 0)
    layers.push_back(includes_of(source, include_bytes, is_module));
  if (is_large && include_bytes != source.text.size())
    layers.push_back({.part = source, .is_whole = true, .is_likely_to_recur = is_module});

  // A header that includes the source would have read it from the disk, where it may differ.
  const auto is_source = [&](const Dependency& header) {
    std::error_code missing;
    return !header.is_system && std::filesystem::equivalent(header.path, source.path, missing);
  };
  Preambles preambles;
  for (const Layer& layer : layers) {
    auto preamble = find_preamble(layer, preambles, cache);
    if (!preamble || (!layer.is_whole && std::ranges::any_of(preamble->dependencies, is_source)))
      break;
    preambles.push_back(std::move(preamble));
  }
  return preambles;
}

Parse parse_after(const Preambles& preambles, const SourceText& source, const std::string& entry,
                  std::string& text) {
  const std::size_t covered = preambles.empty() ? 0 : preambles.back()->source_bytes;
  const bool is_all_covered = covered != 0 && covered == source.text.size();
  if (!is_all_covered)
    text = with_start_blanked(source.text, covered);
  return {.options = source.options,
          .main = (is_all_covered ? "" : source_prefix(source.dialect(), covered == 0)) + entry,
          .path = source.path.empty() ? "<source>" : source.path,
          .text = text,
          .precompiled = preambles};
}

} // namespace kiln::compiler

// Whether a bundled kernel was built from the code that a job has, on a machine where it may lie elsewhere.
#include "stored.hpp"

#include <filesystem>

namespace kiln {
namespace {

namespace fs = std::filesystem;

/// Without a byte order mark, or the carriage returns that end lines.
std::string plain_text(std::string_view text) {
  if (constexpr std::string_view mark = "\xEF\xBB\xBF"; text.starts_with(mark))
    text.remove_prefix(mark.size());
  std::string plain;
  for (const char character : text) {
    if (character == '\n' && plain.ends_with('\r'))
      plain.pop_back();
    plain += character;
  }
  return plain;
}

/// Keeps a space only between two words.
std::string compact(std::string_view spelling) {
  const auto is_word = [](unsigned char character) {
    return std::isalnum(character) || character == '_' || character >= 0x80;
  };
  std::string result;
  bool follows_space = false;
  for (const char character : spelling) {
    const bool is_space = std::isspace(static_cast<unsigned char>(character));
    if (follows_space && !result.empty() && is_word(result.back()) && is_word(character))
      result += ' ';
    if (!is_space)
      result += character;
    follows_space = is_space;
  }
  return result;
}

SourceText without_place(SourceText source) {
  source.path.clear();
  source.options.include_paths.clear();
  source.text = plain_text(source.text);
  for (SourceOptions::Header& header : source.options.headers)
    header.text = plain_text(header.text);
  return source;
}

std::vector<const SourceText*> sources_of(const Job& job) {
  std::vector<const SourceText*> sources;
  if (const auto* kernel = std::get_if<SourceKernel>(&job.kernel))
    sources.push_back(&kernel->source);
  for (const Source& source : job.options.link)
    sources.push_back(SourceText::of(source).get());
  return sources;
}

fs::path directory_of(const SourceText& source) {
  return source.path.empty() ? "." : fs::path(source.path).parent_path();
}

/// Empty unless `path` starts with `root`. It may go on with `..`.
std::string name_under(const std::string& path, const fs::path& root) {
  const std::string prefix = root / "";
  return path.starts_with(prefix) ? path.substr(prefix.size()) : "";
}

/// Each with whether it was sought beside the source. One that is under no known directory stays absolute.
std::map<fs::path, bool> names_sought(const SourceText& source, const Dependencies& dependencies) {
  std::map<fs::path, bool> names;
  for (const Dependency& dependency : without_system(dependencies)) {
    if (dependency.seen == Dependency::directory || dependency.path == source.path)
      continue;
    bool is_placed = false;
    for (const std::string& directory : source.options.include_paths)
      if (const std::string name = name_under(dependency.path, directory); !name.empty()) {
        names.try_emplace(name, false);
        is_placed = true;
      }
    if (const std::string name = name_under(dependency.path, directory_of(source));
        !name.empty() || !is_placed)
      names[name.empty() ? dependency.path : name] = true;
  }
  return names;
}

std::vector<fs::path> places_of(const BundledHeader& header, const Job& job) {
  const SourceText& source = *sources_of(job).at(header.source);
  std::vector<fs::path> places;
  if (header.is_sought_beside)
    places.push_back(directory_of(source) / header.name);
  for (const fs::path directory : source.options.include_paths)
    if (std::ranges::find(places, directory / header.name) == places.end())
      places.push_back(directory / header.name);
  return places;
}

std::vector<Hash> contents_of(const BundledHeader& header, const Job& job) {
  std::vector<Hash> contents;
  for (const fs::path& place : places_of(header, job))
    if (const std::optional<std::string> text = read_file(place, max_source_bytes))
      contents.push_back(hash_bytes(plain_text(*text)));
    else if (errno == EISDIR)
      contents.push_back(Dependency::directory);
  return contents;
}

} // namespace

Hash identity_of(const Job& job) {
  Job essence{.kernel = job.kernel, .target = {}, .options = job.options, .facts = job.facts};
  if (auto* kernel = std::get_if<SourceKernel>(&essence.kernel)) {
    kernel->source = without_place(std::move(kernel->source));
    kernel->name = compact(kernel->name);
    std::ranges::transform(kernel->types, kernel->types.begin(), compact);
  }
  essence.options.target.clear();
  essence.options.specialize = true;
  for (Source& source : essence.options.link)
    source = without_place(*SourceText::of(source)).share();
  for (const PortableLibrary& library : job.libraries)
    essence.libraries.push_back({.bitcode = hash_bytes(library.bitcode).hex(), .exports = {}});
  return hash_bytes(stored::write(essence));
}

std::vector<BundledHeader> bundled_headers(const Job& job, const Dependencies& dependencies) {
  std::vector<BundledHeader> headers;
  for (std::uint32_t index = 0; const SourceText* source : sources_of(job)) {
    const std::map<fs::path, bool> names = names_sought(*source, dependencies);
    for (const auto& [name, is_beside] : names) {
      BundledHeader header{.source = index, .name = name, .is_sought_beside = false, .contents = {}};
      // Clang does not look for a file in a directory that is missing.
      for (fs::path part = name; part.has_relative_path(); part = part.parent_path())
        header.is_sought_beside |= names.contains(part) && names.at(part);
      header.contents = contents_of(header, job);
      // A directory's files are listed, and stand for it.
      if (header.contents.empty() || header.contents.front() != Dependency::directory)
        headers.push_back(std::move(header));
    }
    ++index;
  }
  return headers;
}

const BundledHeader* first_changed(const std::vector<BundledHeader>& headers, const Job& job) {
  for (const BundledHeader& header : headers) {
    const std::vector<Hash> found = contents_of(header, job);
    const auto [now, then] = std::ranges::mismatch(found, header.contents);
    if (now != found.end() && (then != header.contents.end() || header.contents.empty()))
      return &header;
  }
  return nullptr;
}

Dependencies dependencies_of(const std::vector<BundledHeader>& headers, const Job& job) {
  Dependencies dependencies;
  for (const BundledHeader& header : headers)
    for (const fs::path& place : places_of(header, job))
      dependencies.push_back(Dependency::observe(place, Dependency::Aspect::content, false));
  return dependencies;
}

} // namespace kiln

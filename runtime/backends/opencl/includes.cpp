// The driver does not say which headers it read. So every include counts, whatever condition it is under, at
// every place where it might be found.
#include "opencl/program.hpp"

#include <job/files.hpp>

#include <filesystem>
#include <set>

namespace kiln::backend::opencl {
namespace {

class IncludeScanner {
public:
  explicit IncludeScanner(const SourceText& source) : directories_(search_path(source)) {
    // Drivers also look in the working directory.
    directories_.emplace_back();
    scan(source.text, {});
    for (const SourceOptions::Header& header : source.options.headers)
      scan(header.text, {});
  }

  Dependencies dependencies;

private:
  void scan(std::string_view text, const std::filesystem::path& beside) {
    for (const std::string_view clock : {"__DATE__", "__TIME__", "__TIMESTAMP__"})
      if (text.find(clock) != std::string_view::npos)
        dependencies.push_back(
            {.path = std::string(clock), .aspect = Dependency::Aspect::clock, .seen = {}, .is_system = true});
    constexpr std::string_view keyword = "include";
    for (std::size_t place = text.find(keyword); place != std::string_view::npos;
         place = text.find(keyword, place + 1)) {
      const std::string_view before = text.substr(0, text.substr(0, place).find_last_not_of(" \t") + 1);
      if (!before.ends_with('#') && !before.ends_with("__has_"))
        continue;
      std::string_view rest = text.substr(place + keyword.size());
      rest.remove_prefix(std::min(rest.find_first_not_of(" \t("), rest.size()));
      if (rest.starts_with('"') || rest.starts_with('<'))
        seek(rest.substr(1, rest.find_first_of("\">\n", 1) - 1), beside);
      else
        dependencies.push_back({.path = "an include that a macro names",
                                .aspect = Dependency::Aspect::clock,
                                .seen = {},
                                .is_system = true});
    }
  }

  void seek(std::string_view name, const std::filesystem::path& beside) {
    look_at(beside / name);
    for (const std::filesystem::path directory : directories_)
      look_at(directory / name);
  }

  void look_at(const std::filesystem::path& path) {
    if (!seen_.insert(path.lexically_normal()).second)
      return;
    const std::optional<std::string> text = read_file(path, max_source_bytes);
    dependencies.push_back({.path = path,
                            .aspect = Dependency::Aspect::content,
                            .seen = text ? hash_bytes(*text) : Dependency::missing,
                            .is_system = false});
    if (text)
      scan(*text, path.parent_path());
  }

  std::vector<std::string> directories_;
  std::set<std::filesystem::path> seen_;
};

} // namespace

std::vector<std::string> search_path(const SourceText& source) {
  std::vector<std::string> directories = source.options.include_paths;
  if (!source.path.empty())
    directories.insert(directories.begin(), std::filesystem::path(source.path).parent_path());
  return directories;
}

Dependencies possible_includes(const SourceText& source) { return IncludeScanner(source).dependencies; }

} // namespace kiln::backend::opencl

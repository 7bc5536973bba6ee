#include <job/dependency.hpp>

#include <job/files.hpp>
#include <job/job.hpp>

#include <fmt/format.h>

#include <elf.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <set>

namespace kiln {
namespace {

Hash type_of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0)
    return Dependency::missing;
  return S_ISDIR(status.st_mode) ? Dependency::directory : Dependency::file;
}

Hash listing_of(const std::string& path) {
  std::set<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path, error); !error && entry != end(entry);
       entry.increment(error))
    names.insert(entry->path().filename());
  return hash_bytes(fmt::format("{}", fmt::join(names, "/")));
}

/// Linkers put the note in the file's first page, so that a core dump has it.
Hash build_of(const std::string& path) {
  constexpr std::size_t id_bytes = 20;
  constexpr struct {
    Elf64_Nhdr header{.n_namesz = sizeof "GNU", .n_descsz = id_bytes, .n_type = NT_GNU_BUILD_ID};
    std::array<char, 4> owner{'G', 'N', 'U', 0};
  } note;
  const std::string start = read_file(path, 4096).value_or("");
  const std::size_t place = start.find(reinterpret_cast<const char*>(&note), 0, sizeof note);
  return place == std::string::npos ? Dependency::missing
                                    : hash_bytes(start.substr(place + sizeof note, id_bytes));
}

Hash look_at(const std::string& path, Dependency::Aspect aspect) {
  using enum Dependency::Aspect;
  if (aspect == type)
    return type_of(path);
  if (aspect == listing)
    return listing_of(path);
  if (aspect == build)
    return build_of(path);
  const std::optional<std::string> text = read_file(path, max_source_bytes);
  return text ? hash_bytes(*text) : Dependency::missing;
}

} // namespace

Dependency Dependency::observe(std::string path, Aspect aspect, bool is_system) {
  const Hash seen = look_at(path, aspect);
  return {.path = std::move(path), .aspect = aspect, .seen = seen, .is_system = is_system};
}

bool Dependency::is_current() const {
  const bool can_tell = aspect != Aspect::clock && (aspect != Aspect::build || seen != missing);
  return can_tell && look_at(path, aspect) == seen;
}

std::string Dependency::change() const {
  if (aspect == Aspect::clock)
    return fmt::format("it uses {}", path);
  if (aspect == Aspect::build)
    return "the compiler has changed";
  return fmt::format("'{}' {}", path, seen == missing ? "has appeared" : "has changed");
}

const Dependency* first_changed(const Dependencies& dependencies) {
  const auto changed = std::ranges::find_if_not(dependencies, &Dependency::is_current);
  return changed == dependencies.end() ? nullptr : &*changed;
}

Dependencies without_system(Dependencies dependencies) {
  std::erase_if(dependencies, [](const Dependency& dependency) { return dependency.is_system; });
  dependencies.shrink_to_fit();
  return dependencies;
}

} // namespace kiln

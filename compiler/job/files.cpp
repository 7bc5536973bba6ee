// The files that a job reads: its source, and the headers that decide whether its image is still good.
#include <job/image.hpp>
#include <job/job.hpp>
#include <kiln/error.hpp>

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

namespace kiln {
namespace {

/// Stops once it has more than `limit` bytes, since a pipe or device may never end. Sets errno on failure.
std::optional<std::string> read_file(const std::string& path, std::size_t limit) {
  std::ifstream file(path, std::ios::binary);
  std::string content;
  std::array<char, 16384> chunk; // NOLINT(*-member-init): filled by read
  while (file && content.size() <= limit) {
    file.read(chunk.data(), chunk.size());
    content.append(chunk.data(), static_cast<std::size_t>(file.gcount()));
  }
  if (file.fail() && !file.eof())
    return std::nullopt;
  return content;
}

} // namespace

SourceText SourceText::from_text(std::string text, SourceOptions options) {
  if (text.size() > max_source_bytes)
    throw CompileError(fmt::format("the source is larger than the limit of {} MiB", max_source_bytes >> 20));
  // The compiler is another process, whose working directory does not follow the application's.
  for (std::string& path : options.include_paths)
    path = std::filesystem::absolute(path.empty() ? "." : path);
  return {.path = {}, .text = std::move(text), .options = std::move(options)};
}

SourceText SourceText::from_file(const std::string& path, SourceOptions options) {
  std::optional<std::string> text = read_file(path, max_source_bytes);
  if (!text)
    throw CompileError(fmt::format("cannot read '{}': {}", path, std::generic_category().message(errno)));
  SourceText source = from_text(std::move(*text), std::move(options));
  source.path = std::filesystem::absolute(path);
  return source;
}

Source Source::file(const std::string& path, SourceOptions options) {
  return SourceText::from_file(path, std::move(options)).share();
}

Source Source::text(std::string code, SourceOptions options) {
  return SourceText::from_text(std::move(code), std::move(options)).share();
}

bool Dependency::is_current() const {
  if (!content) {
    std::error_code unreadable;
    return !std::filesystem::exists(path, unreadable);
  }
  const std::optional<std::string> text = read_file(path, max_source_bytes);
  return text && hash_bytes(*text) == *content;
}

} // namespace kiln

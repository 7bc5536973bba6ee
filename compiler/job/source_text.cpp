#include <job/files.hpp>
#include <job/job.hpp>
#include <kiln/error.hpp>

#include <fmt/format.h>

#include <filesystem>

namespace kiln {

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
    throw CompileError(fmt::format("cannot read '{}': {}", path, last_error()));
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

const std::string& Job::name() const {
  return std::visit([](const auto& any) -> const std::string& { return any.name; }, kernel);
}

std::string Job::description() const {
  std::vector<std::string> types;
  if (const auto* source = std::get_if<SourceKernel>(&kernel))
    types = source->types;
  else
    for (const Parameter& parameter : std::get<PortableKernel>(kernel).arguments.parameters)
      types.push_back(parameter.spelling);
  return fmt::format("{}({})", name(), fmt::join(types, ", "));
}

} // namespace kiln

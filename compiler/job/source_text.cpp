#include <job/build_flags.hpp>
#include <job/files.hpp>
#include <job/job.hpp>
#include <kiln/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

namespace kiln {

SourceText SourceText::from_text(std::string text, SourceOptions options, const std::string& path) {
  if (text.size() > max_source_bytes)
    throw CompileError(fmt::format("the source is larger than the limit of {} MiB", max_source_bytes >> 20));
  using Named = std::pair<std::string_view, Dialect>;
  constexpr auto by_extension = std::to_array<Named>({{".cu", Dialect::cuda},
                                                      {".cuh", Dialect::cuda},
                                                      {".hip", Dialect::hip},
                                                      {".cl", Dialect::opencl},
                                                      {".clbin", Dialect::opencl_binary}});
  std::string extension = std::filesystem::path(path).extension();
  std::ranges::transform(extension, extension.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  if (const auto* named = std::ranges::find(by_extension, extension, &Named::first);
      !options.dialect && named != by_extension.end())
    options.dialect = named->second;
  absorb_flags(options);
  // The compiler is another process, whose working directory does not follow the application's.
  for (std::string& directory : options.include_paths)
    directory = std::filesystem::absolute(directory.empty() ? "." : directory);
  SourceText source{.path = path.empty() ? "" : std::filesystem::absolute(path),
                    .text = std::move(text),
                    .options = std::move(options)};
  if (!source.is_opencl())
    BuildFlags::parse(source.options.flags);
  return source;
}

SourceText SourceText::from_file(const std::string& path, SourceOptions options) {
  std::optional<std::string> text = read_file(path, max_source_bytes);
  if (!text)
    throw CompileError(fmt::format("cannot read '{}': {}", path, last_error()));
  return from_text(std::move(*text), std::move(options), path);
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

const SourceText* Job::source() const {
  const auto* unparsed = std::get_if<SourceKernel>(&kernel);
  return unparsed ? &unparsed->source : nullptr;
}

Job Job::listing(SourceText source) {
  std::string name = source.path.empty() ? "the source" : std::filesystem::path(source.path).filename();
  return {.kernel = SourceKernel{.source = std::move(source), .name = std::move(name), .types = {}},
          .target = {},
          .options = {},
          .output = Output::kernel_list};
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

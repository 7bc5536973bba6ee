#include "jit/dumps.hpp"

#include <job/bundle.hpp>
#include <job/environment.hpp>
#include <kiln/error.hpp>

#include <fmt/core.h>

#include <filesystem>
#include <fstream>

namespace kiln::detail {
namespace {

namespace fs = std::filesystem;

fs::path dump_path(const fs::path& directory, const Job& job, const Image& image, std::string_view suffix) {
  const std::string hash = hash_bytes(identity_of(job).hex() + job.target.id()).hex();
  return directory /
         fmt::format("{:.120}-{}-{:.8}.{}", image.info.symbol, job.target.processor, hash, suffix);
}

std::string_view image_suffix(const Job& job) {
  return std::array{"so", "ptx", "hsaco", "spv"}[static_cast<unsigned>(job.target.isa)];
}

} // namespace

void write_dumps(const std::string& directory, const Job& job, const Image& image) {
  std::error_code shows_below;
  fs::create_directories(directory, shows_below);
  const auto write = [&](std::string_view suffix, const std::string& code) {
    const fs::path path = dump_path(directory, job, image, suffix);
    if (!(std::ofstream(path, std::ios::binary) << code << std::flush))
      throw Error(fmt::format("cannot write '{}' for KILN_DUMP: {}", path.native(), last_error()));
  };
  for (const Stage& stage : image.stages)
    write(stage.name, stage.code);
  // The user's edit must survive where both variables name one directory.
  const std::optional<std::string> edited = find_edited(setting("KILN_OVERRIDE"), job, image);
  if (!edited || !fs::equivalent(*edited, dump_path(directory, job, image, image_suffix(job)), shows_below))
    write(image_suffix(job), image.code);
}

std::optional<std::string> find_edited(const std::string& directory, const Job& job, const Image& image) {
  if (directory.empty())
    return std::nullopt;
  const fs::path path = dump_path(directory, job, image, image_suffix(job));
  std::error_code missing;
  return fs::exists(path, missing) ? std::optional(path.native()) : std::nullopt;
}

} // namespace kiln::detail

#include <job/build_flags.hpp>

#include <kiln/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <span>
#include <utility>

namespace kiln {
namespace {

/// Reads flags in any of their spellings: `-I dir`, `-Idir`, `--include-path=dir` or `--include-path dir`.
class FlagReader {
public:
  explicit FlagReader(std::span<const std::string> flags) : rest_(flags) {}

  [[nodiscard]] bool is_done() const { return rest_.empty(); }

  std::string take() {
    const std::string& flag = rest_.front();
    rest_ = rest_.subspan(1);
    return flag;
  }

  bool take_if(std::initializer_list<std::string_view> names) {
    const bool matches = std::ranges::find(names, without_dashes()) != names.end();
    if (matches)
      take();
    return matches;
  }

  std::optional<std::string> value_of(std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) {
      if (!without_dashes().starts_with(name))
        continue;
      std::string_view value = without_dashes().substr(name.size());
      if (value.empty()) {
        if (const std::string flag = take(); is_done())
          throw CompileError(fmt::format("the build option '{}' needs a value", flag));
        return take();
      }
      if (name.size() > 1 && value[0] != '=' && value[0] != ' ')
        continue;
      value.remove_prefix(std::min(value.find_first_not_of("= "), value.size()));
      take();
      return std::string(value);
    }
    return std::nullopt;
  }

private:
  [[nodiscard]] std::string_view without_dashes() const {
    const std::string_view flag = rest_.front();
    return flag.starts_with('-') ? flag.substr(flag.starts_with("--") ? 2 : 1) : "";
  }

  std::span<const std::string> rest_;
};

bool as_bool(const std::string& value) {
  if (value != "true" && value != "false")
    throw CompileError(fmt::format("a build option has '{}', and takes true or false", value));
  return value == "true";
}

unsigned as_number(const std::string& value) {
  unsigned number = 0;
  const char* const end = value.data() + value.size();
  if (const std::from_chars_result read = std::from_chars(value.data(), end, number);
      read.ec != std::errc() || read.ptr != end)
    throw CompileError(fmt::format("a build option has '{}', and takes a number", value));
  return number;
}

/// They choose a GPU, or allow what Kiln does or need not do.
bool skip_without_effect(FlagReader& reader) {
  return reader.take_if({"default-device", "device-as-default-execution-space", "w", "disable-warnings",
                         "restrict", "O0", "O1", "O2", "O3", "extra-device-vectorization",
                         "expt-relaxed-constexpr", "device-int128", "minimal", "no-cache", "pch", "Wall"}) ||
         reader.value_of({"arch", "gpu-architecture", "offload-arch", "ftz", "prec-div", "prec-sqrt", "dopt",
                          "diag-suppress"});
}

} // namespace

BuildFlags BuildFlags::parse(const std::vector<std::string>& flags) {
  BuildFlags parsed;
  for (FlagReader reader(flags); !reader.is_done();)
    if (reader.take_if({"use_fast_math", "ffast-math"}))
      parsed.approximates = true;
    else if (reader.take_if({"lineinfo", "generate-line-info", "G", "device-debug", "g"}))
      parsed.has_line_tables = true;
    else if (const auto fuses = reader.value_of({"fmad"}))
      parsed.fuses = as_bool(*fuses);
    else if (const auto mode = reader.value_of({"ffp-contract"}))
      parsed.fuses = *mode != "off";
    else if (const auto count = reader.value_of({"maxrregcount"}))
      parsed.max_registers = as_number(*count);
    else if (!skip_without_effect(reader))
      throw CompileError(fmt::format("unknown build option '{}'", reader.take()));
  return parsed;
}

std::string defines_source(const std::vector<std::string>& defines) {
  std::string text;
  for (const std::string& define : defines) {
    if (define.find_first_of("\r\n") != std::string::npos)
      throw CompileError(fmt::format("the define '{}' has more than one line", define));
    const std::size_t equals = define.find('=');
    // The empty line ends a value whose last character is a backslash.
    text += fmt::format("#define {} {}\n\n", define.substr(0, equals),
                        equals == std::string::npos ? "1" : define.substr(equals + 1));
  }
  return text;
}

void absorb_flags(SourceOptions& options) {
  const std::vector<std::string> flags = std::exchange(options.flags, {});
  for (FlagReader reader(flags); !reader.is_done();)
    if (const auto define = reader.value_of({"D", "define-macro"})) {
      options.defines.push_back(*define);
    } else if (const auto name = reader.value_of({"U", "undefine-macro"})) {
      std::erase_if(options.defines, [&](const std::string& known) {
        return known.substr(0, known.find_first_of("=(")) == *name;
      });
    } else if (const auto path = reader.value_of({"I", "include-path"})) {
      options.include_paths.push_back(*path);
    } else if (const auto standard = reader.value_of({"std"})) {
      // Kiln's headers need C++20, which takes nearly all code for an earlier standard.
      constexpr std::array earlier{"++03", "++11", "++14", "++17"};
      if (std::ranges::none_of(earlier, [&](const char* year) { return standard->ends_with(year); }))
        options.standard = *standard;
    } else {
      options.flags.push_back(reader.take());
    }
}

} // namespace kiln

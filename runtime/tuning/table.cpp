#include "tuning/table.hpp"

#include "core/device.hpp"

#include <job/files.hpp>

#include <fmt/core.h>

#include <charconv>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace kiln::detail {
namespace {

constexpr std::string_view version_line = "kiln tuning ";
constexpr long version = 1;
constexpr std::size_t max_file_bytes = 16 << 20;

/// With one space between words, and none around them.
std::string squeezed(const std::string& text) {
  std::istringstream words(text);
  std::string result;
  for (std::string word; words >> word;)
    result += (result.empty() ? "" : " ") + word;
  return result;
}

long number_in(std::string_view text) {
  long number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size())
    throw Error(fmt::format("'{}' is not a whole number of 64 bits", text));
  return number;
}

std::string checked_name(std::string name) {
  if (name.empty() || name.find_first_of("=#[] \t\r\n\v\f") != std::string::npos)
    throw Error(fmt::format("'{}' cannot name a tuning parameter", name));
  return name;
}

void parse_line(const std::string& line, std::string& device, TuningValues& values) {
  if (const std::size_t end = line.rfind(']'); line.starts_with('[') && end != std::string::npos) {
    device = squeezed(line.substr(1, end - 1));
    return;
  }
  const std::string code = squeezed(line.substr(0, line.find('#')));
  if (const std::size_t equals = code.find('='); equals != std::string::npos)
    values[device][checked_name(squeezed(code.substr(0, equals)))] =
        number_in(squeezed(code.substr(equals + 1)));
  else if (code.starts_with(version_line) && number_in(code.substr(version_line.size())) > version)
    throw Error(fmt::format("it has a later format version than {}; use a newer Kiln", version));
  else if (!code.empty() && !code.starts_with(version_line))
    throw Error("expected 'name = number' or '[device name]'");
}

} // namespace

TuningValues parse_tuning(std::string_view text) {
  if (constexpr std::string_view mark = "\xEF\xBB\xBF"; text.starts_with(mark))
    text.remove_prefix(mark.size());
  std::istringstream lines{std::string(text)};
  TuningValues values;
  std::string device;
  std::size_t number = 1;
  for (std::string line; std::getline(lines, line); ++number)
    try {
      parse_line(squeezed(line), device, values);
    } catch (const Error& cause) {
      throw Error(fmt::format("line {}: {}", number, cause.what()));
    }
  return values;
}

std::string format_tuning(const TuningValues& values) {
  std::string text = fmt::format("{}{}\n", version_line, version);
  for (const auto& [device, parameters] : values) {
    if (!device.empty() && !parameters.empty())
      text += fmt::format("\n[{}]\n", device);
    for (const auto& [name, value] : parameters)
      text += fmt::format("{} = {}\n", name, value);
  }
  return text;
}

std::optional<long> TuningTable::find(const std::string& device, const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  if (values_.empty())
    return std::nullopt;
  for (const std::string& section : {squeezed(device), std::string()})
    if (const auto found = values_.find(section); found != values_.end() && found->second.contains(name))
      return found->second.at(name);
  return std::nullopt;
}

std::optional<long> TuningTable::set(const std::string& device, const std::string& name,
                                     std::optional<long> value) {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, long>& parameters = values_[squeezed(device)];
  const auto replaced = parameters.extract(checked_name(name));
  if (value)
    parameters[name] = *value;
  ++changes_;
  return replaced ? std::optional(replaced.mapped()) : std::nullopt;
}

void TuningTable::load(const std::string& path) {
  TuningValues loaded;
  try {
    const std::optional<std::string> text = read_file(path, max_file_bytes);
    if (!text || text->size() > max_file_bytes)
      throw Error(text ? "it is larger than the limit of 16 MiB" : last_error());
    loaded = parse_tuning(*text);
  } catch (const Error& cause) {
    throw Error(fmt::format("cannot read the tuning file '{}': {}", path, cause.what()));
  }
  for (const auto& [device, parameters] : loaded)
    for (const auto& [name, value] : parameters)
      set(device, name, value);
}

void TuningTable::save(const std::string& path) const {
  // What the file has for other devices and parameters stays.
  TuningTable merged;
  if (std::error_code missing; std::filesystem::exists(path, missing))
    merged.load(path);
  const std::scoped_lock lock(mutex_);
  for (const auto& [device, parameters] : values_)
    for (const auto& [name, value] : parameters)
      merged.set(device, name, value);
  const std::string unfinished = fmt::format("{}.{}", path, gettid());
  if (!(std::ofstream(unfinished) << format_tuning(merged.values_) << std::flush) ||
      std::rename(unfinished.c_str(), path.c_str()) != 0) {
    const std::string cause = last_error();
    unlink(unfinished.c_str());
    throw Error(fmt::format("cannot write the tuning file '{}': {}", path, cause));
  }
}

long resolve(const Constant& constant, const DeviceState& device) {
  const backend::Description& description = device.description();
  const std::optional<long> asked =
      constant.kind ? device.context().tuning.find(description.name, constant.name) : std::nullopt;
  const long value = constant.resolve(description.limits, asked);
  if (const long wanted = asked.value_or(constant.preferred != 0 ? constant.preferred : value);
      wanted != value) {
    const std::string notice = fmt::format("{} is {} on {}, whose limits do not allow {}", constant.name,
                                           value, description.id, wanted);
    device.context().log_once(notice, notice);
  }
  return value;
}

} // namespace kiln::detail

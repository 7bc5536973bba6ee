#include <job/environment.hpp>

#include <kiln/error.hpp>

#include <fmt/core.h>

#include <unistd.h>

#include <charconv>
#include <cstring>

namespace kiln {

namespace {
thread_local char** own_variables = nullptr;
} // namespace

Environment::Environment() {
  for (char** entry = variables(); entry && *entry; ++entry)
    entries_.emplace_back(*entry);
}

void Environment::use_in_this_thread() {
  for (std::string& entry : entries_)
    pointers_.push_back(entry.data());
  pointers_.push_back(nullptr);
  own_variables = pointers_.data();
}

char** Environment::variables() { return own_variables ? own_variables : environ; }

std::string setting(const char* variable) {
  const std::string start = std::string(variable) + '=';
  for (char** entry = Environment::variables(); entry && *entry; ++entry)
    if (std::strncmp(*entry, start.c_str(), start.size()) == 0)
      return *entry + start.size();
  return "";
}

std::uint32_t number_setting(const char* variable, std::uint32_t by_default) {
  const std::string text = setting(variable);
  std::uint32_t number = by_default;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (!text.empty() && (error != std::errc() || end != text.data() + text.size()))
    throw Error(fmt::format("{} must be a whole number, and is '{}'", variable, text));
  return number;
}

std::string search_settings() {
  std::string values;
  for (const char* variable :
       {"CUDA_HOME", "CUDA_PATH", "ROCM_PATH", "CONDA_PREFIX", "CPATH", "CPLUS_INCLUDE_PATH"})
    values += setting(variable) + '\0';
  return values;
}

} // namespace kiln

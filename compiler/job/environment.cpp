#include <job/environment.hpp>

#include <kiln/error.hpp>

#include <fmt/core.h>

#include <charconv>
#include <cstdlib>

namespace kiln {

std::string setting(const char* variable) {
  const char* value = std::getenv(variable);
  return value ? value : "";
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

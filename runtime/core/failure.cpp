#include "core/failure.hpp"

#include <fmt/format.h>

#include <bit>

namespace kiln::detail {
namespace {

Failure::Value value_of(char kind, std::uint64_t bits) {
  if (kind == 'f')
    return std::bit_cast<double>(bits);
  return kind == 'u' ? Failure::Value(bits) : Failure::Value(static_cast<std::int64_t>(bits));
}

} // namespace

Failure describe_failure(const FailureSite& site,
                         const std::array<std::uint64_t, abi::failure_values>& bits) {
  Failure failure;
  failure.message = site.message;
  failure.file = site.file;
  failure.line = site.line;

  constexpr std::string_view place = "%zu";
  const bool has_places = site.kinds.starts_with('%');
  std::vector<std::string> unplaced;
  for (std::size_t index = 0; const char kind : site.kinds.substr(has_places ? 1 : 0, bits.size())) {
    const std::uint64_t word = bits[index++];
    if (kind == 'c') {
      failure.code = static_cast<int>(word);
      failure.message = fmt::format("code {}", static_cast<int>(word));
      continue;
    }
    std::string text = std::visit([](auto number) { return fmt::to_string(number); },
                                  failure.values.emplace_back(value_of(kind, word)));
    if (const std::size_t position = failure.message.find(place); has_places && position != std::string::npos)
      failure.message.replace(position, place.size(), text);
    else
      unplaced.push_back(std::move(text));
  }
  if (!unplaced.empty())
    failure.message += fmt::format(" ({})", fmt::join(unplaced, ", "));
  return failure;
}

} // namespace kiln::detail

#include <job/facts.hpp>

#include <fmt/format.h>

#include <bit>

namespace kiln {
namespace {

/// The field that has the byte at `offset`, with a name for that part of it.
std::pair<std::string, Kind> part_at(const ArgumentMap& arguments, std::uint32_t offset) {
  for (const Field& field : arguments.fields) {
    const Layout& layout = field.type.value;
    if (offset < field.offset || offset - field.offset >= layout.size * field.count)
      continue;
    const std::uint32_t within = offset - field.offset;
    const std::string name =
        field.count == 1 ? field.path : fmt::format("{}[{}]", field.path, within / layout.size);
    if (layout.kind == Kind::span && within % layout.size != 0)
      return {"the size of " + name, Kind::unsigned_integer};
    return {name, layout.kind};
  }
  return {fmt::format("byte {}", offset), Kind::unknown};
}

std::string describe(const KnownBits& value, const ArgumentMap& arguments) {
  const auto [name, kind] = part_at(arguments, value.offset);
  if (kind == Kind::pointer || kind == Kind::span)
    return name + " is aligned";
  if (value.mask != KnownBits::whole(value.size)) {
    const std::uint64_t unknown = ~value.mask & KnownBits::whole(value.size);
    return fmt::format("{} is a multiple of {} below 2^{}", name, 1U << std::countr_zero(unknown),
                       std::bit_width(unknown));
  }
  if (kind == Kind::floating_point && value.size == sizeof(float))
    return fmt::format("{} = {}", name, std::bit_cast<float>(static_cast<std::uint32_t>(value.bits)));
  if (kind == Kind::floating_point && value.size == sizeof(double))
    return fmt::format("{} = {}", name, std::bit_cast<double>(value.bits));
  const unsigned spare = 64 - (8 * value.size);
  return kind == Kind::signed_integer
             ? fmt::format("{} = {}", name, static_cast<std::int64_t>(value.bits << spare) >> spare)
             : fmt::format("{} = {}", name, value.bits);
}

void describe(const LaunchFacts& launch, const ArgumentMap& arguments, std::vector<std::string>& parts) {
  for (const std::uint32_t offset : launch.separate)
    parts.push_back(part_at(arguments, offset).first + " overlaps no other");
  for (const auto& [name, counts] : {std::pair("threads", launch.threads), {"block", launch.block}}) {
    std::vector<std::string> known;
    known.reserve(counts.size());
    for (const std::uint32_t count : counts)
      known.push_back(count == 0 ? "any" : std::to_string(count));
    parts.push_back(fmt::format("{} = {}", name, fmt::join(known, " x ")));
  }
}

} // namespace

std::string Facts::description(const ArgumentMap* arguments) const {
  std::vector<std::string> parts;
  parts.reserve(constants.size() + values.size());
  for (const Constant& constant : constants)
    parts.push_back(fmt::format("{} = {}", constant.name, constant.value));
  if (arguments) {
    for (const KnownBits& value : values)
      parts.push_back(describe(value, *arguments));
    if (launch)
      describe(*launch, *arguments, parts);
  }
  return fmt::format("{}{}{}{}", launch || !values.empty() ? ", specialised" : "",
                     device_memory.empty() ? "" : " on device memory", parts.empty() ? "" : " with ",
                     fmt::join(parts, ", "));
}

} // namespace kiln

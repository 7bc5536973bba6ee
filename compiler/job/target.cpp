#include <job/target.hpp>

#include <kiln/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <cstring>

namespace kiln {
namespace {

std::string_view take_until_colon(std::string_view& text) {
  const std::string_view head = text.substr(0, text.find(':'));
  text.remove_prefix(head.size());
  return head;
}

/// Whether this machine has that level of x86-64. Empty if there is no such level.
std::optional<bool> host_level(std::string_view name) {
  if (name == "x86-64-v4")
    return __builtin_cpu_supports("x86-64-v4");
  if (name == "x86-64-v3")
    return __builtin_cpu_supports("x86-64-v3");
  if (name == "x86-64-v2")
    return __builtin_cpu_supports("x86-64-v2");
  return name == "x86-64" ? std::optional(true) : std::nullopt;
}

/// Whether `chip` is of the AMD family that a name such as `gfx11-generic` stands for.
bool is_in_family(std::string_view chip, std::string_view family) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> families{
      {{"gfx9-generic", "gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c "},
       {"gfx9-4-generic", "gfx942 gfx950 "},
       {"gfx10-1-generic", "gfx1010 gfx1011 gfx1012 gfx1013 "},
       {"gfx10-3-generic", "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036 "},
       {"gfx11-generic", "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153 "},
       {"gfx12-generic", "gfx1200 gfx1201 "}}};
  return std::ranges::any_of(families, [&](const auto& entry) {
    return entry.first == family && entry.second.find(std::string(chip) + ' ') != std::string_view::npos;
  });
}

std::string feature_suffix(std::string_view name, std::optional<bool> setting) {
  return setting ? fmt::format(":{}{}", name, *setting ? '+' : '-') : "";
}

} // namespace

Target Target::parse(std::string_view id) {
  std::string_view rest = id;
  Target target{.processor = std::string(take_until_colon(rest))};
  if (target.processor.starts_with("sm_"))
    target.isa = Isa::ptx;
  else if (target.processor.starts_with("gfx"))
    target.isa = Isa::gcn;
  else if (target.processor == "spirv")
    target.isa = Isa::spirv;
  else if (target.processor != "cpu" && !host_level(target.processor))
    throw CompileError(fmt::format("unknown target '{}': expected cpu, spirv, an NVIDIA chip such as sm_90, "
                                   "or an AMD chip such as gfx90a",
                                   id));

  while (!rest.empty()) {
    rest.remove_prefix(1);
    const std::string_view feature = take_until_colon(rest);
    const bool is_xnack = feature == "xnack+" || feature == "xnack-";
    const bool is_sramecc = feature == "sramecc+" || feature == "sramecc-";
    std::optional<bool>& setting = is_xnack ? target.xnack : target.sramecc;
    if (target.isa != Isa::gcn || (!is_xnack && !is_sramecc) || setting)
      throw CompileError(fmt::format("target '{}' has a bad feature '{}': AMD chips take sramecc+ or "
                                     "sramecc-, and xnack+ or xnack-, once each",
                                     id, feature));
    setting = feature.back() == '+';
  }
  return target;
}

unsigned Target::capability() const {
  return isa == Isa::ptx ? std::strtoul(processor.c_str() + std::strlen("sm_"), nullptr, 10) : 0;
}

Target Target::for_capability(unsigned capability) {
  constexpr std::array known{70U, 72U, 75U, 80U, 86U, 87U, 88U, 89U, 90U, 100U, 101U, 103U, 110U, 120U, 121U};
  const auto* after = std::ranges::upper_bound(known, capability);
  return {.isa = Isa::ptx,
          .processor = fmt::format("sm_{}", after == known.begin() ? capability : after[-1])};
}

bool Target::runs(const Target& image) const {
  if (isa != image.isa)
    return false;
  // A driver assembles PTX for any later chip, except that a suffix such as sm_90a's pins it to one.
  if (isa == Isa::ptx)
    return std::isdigit(static_cast<unsigned char>(image.processor.back()))
               ? image.capability() <= capability()
               : image.capability() == capability();
  if (isa == Isa::host)
    return processor == image.processor ||
           (processor == "cpu" && host_level(image.processor).value_or(false));
  return (processor == image.processor || is_in_family(processor, image.processor)) &&
         (!image.sramecc || image.sramecc == sramecc) && (!image.xnack || image.xnack == xnack);
}

std::string Target::id() const {
  return processor + feature_suffix("sramecc", sramecc) + feature_suffix("xnack", xnack);
}

} // namespace kiln

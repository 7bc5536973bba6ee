#include <job/target.hpp>

#include <kiln/error.hpp>

#include <fmt/core.h>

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
  else if (target.processor != "cpu")
    throw CompileError(fmt::format(
        "unknown target '{}': expected cpu, an NVIDIA chip such as sm_90, or an AMD chip such as gfx90a",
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

bool Target::runs(const Target& image) const {
  if (isa != image.isa)
    return false;
  // A driver assembles PTX for any later chip, except that a suffix such as sm_90a's pins it to one.
  if (isa == Isa::ptx)
    return std::isdigit(static_cast<unsigned char>(image.processor.back()))
               ? image.capability() <= capability()
               : image.capability() == capability();
  return processor == image.processor && (!image.sramecc || image.sramecc == sramecc) &&
         (!image.xnack || image.xnack == xnack);
}

std::string Target::id() const {
  return processor + feature_suffix("sramecc", sramecc) + feature_suffix("xnack", xnack);
}

} // namespace kiln

#include "frontend/entry_source.hpp"

#include <kiln/error.hpp>

#include <fmt/core.h>

#include <cctype>
#include <string_view>

namespace kiln::compiler {
namespace {

/// Puts `text` on one line, having checked that it cannot end the declaration it is pasted into.
std::string checked(std::string text, std::string_view role) {
  const auto refuse = [&](std::string_view problem) {
    return CompileError(fmt::format("'{}' is not a {}: {}", text, role, problem));
  };
  constexpr std::string_view punctuation = "_:<>,*&()[]+-. ";
  int depth = 0;
  for (char& character : text) {
    const auto byte = static_cast<unsigned char>(character);
    if (std::isspace(byte))
      character = ' ';
    else if (byte < 0x80 && !std::isalnum(byte) && punctuation.find(character) == std::string_view::npos)
      throw refuse(fmt::format("it contains '{}'", character));
    depth += static_cast<int>(character == '(' || character == '[') -
             static_cast<int>(character == ')' || character == ']');
    if (depth < 0)
      break;
  }
  if (depth != 0)
    throw refuse("its brackets do not match");
  if (text.find_first_not_of(' ') == std::string::npos)
    throw refuse("it is empty");
  // These are the digraphs for square brackets; `<::` is the start of a qualified name.
  if (text.find(":>") != std::string::npos)
    throw refuse("it contains ':>'");
  return text;
}

// The name may be a functor's type, or anything callable. `name()` is the one form that parses as either:
// it gives an object only if the name is a type. Identifiers are reserved ones, out of reach of macros.
constexpr std::string_view entry_pattern = R"({aliases}#line 1 "<kernel>"
template <class... __kiln_none> struct __kiln_functor {{
  template <class... __kiln_types> auto operator()(const __kiln_types&... __kiln_args) const {{
    if constexpr (requires {{ requires __is_class(decltype({name}(__kiln_none()...))); }})
      return {name}(__kiln_none()...)(__kiln_args...);
    else
      return {name}(__kiln_args...);
  }}
}};
{entry}
)";

constexpr std::string_view entry_for_types =
    "static auto* const __kiln_entry = &::kiln::detail::kernel_entry<__kiln_functor<>{}>;";

constexpr std::string_view entry_for_own_types =
    R"(template <class... __kiln_types> auto* __kiln_entry_for(void (*)(__kiln_types...)) {{
  return &::kiln::detail::kernel_entry<__kiln_functor<>, __remove_cvref(__kiln_types)...>;
}}
static auto* const __kiln_entry = __kiln_entry_for({});)";

} // namespace

std::string source_prefix(Dialect dialect, bool with_defines) {
  return fmt::format("{}#include <kiln/{}.hpp>\n{}\n#pragma {}\n",
                     dialect == Dialect::hip ? "#define __HIP__ 1\n" : "",
                     dialect == Dialect::cpp ? "device" : "dialect/cuda",
                     with_defines ? fmt::format("#include \"{}\"", defines_header) : "", source_pragma);
}

std::string entry_source(const SourceKernel& kernel, bool is_device_function) {
  std::string aliases;
  std::string arguments;
  for (std::size_t position = 1; const std::string& type : kernel.types) {
    aliases +=
        fmt::format("#line 1 \"<type {0}>\"\nusing __kiln_type{0} = {1};\n", position, checked(type, "type"));
    arguments += fmt::format(", __remove_cvref(__kiln_type{})", position++);
  }
  if (is_device_function)
    arguments = fmt::format(", ::kiln::detail::SlotFor<__kiln_functor<>{0}>{0}", arguments);
  const std::string name = checked(kernel.name, "kernel name");
  const bool takes_own_types = kernel.source.is_cuda_or_hip() && kernel.types.empty() && !is_device_function;
  return fmt::format(entry_pattern, fmt::arg("aliases", aliases), fmt::arg("name", name),
                     fmt::arg("entry", takes_own_types ? fmt::format(entry_for_own_types, name)
                                                       : fmt::format(entry_for_types, arguments)));
}

} // namespace kiln::compiler

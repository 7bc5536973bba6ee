#pragma once

#include <string_view>

namespace kiln {
namespace detail {
template <class T> constexpr const char* function_naming() { return __PRETTY_FUNCTION__; }
} // namespace detail

/// `T` as the compiler spells it, for the type list of run-time source.
template <class T> constexpr std::string_view type_name() {
  std::string_view name = detail::function_naming<T>();
  constexpr std::string_view before = "T = ";
  name.remove_prefix(name.find(before) + before.size());
  name.remove_suffix(1);
  return name;
}

} // namespace kiln

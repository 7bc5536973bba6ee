// How a host value is described to a launch.
#pragma once

#include <kiln/array.hpp>
#include <kiln/constant.hpp>
#include <kiln/hostcall.hpp>
#include <kiln/signature.hpp>
#include <kiln/type_name.hpp>

#include <memory>
#include <string_view>
#include <type_traits>

namespace kiln {
namespace detail {

template <class T> struct Arrives {
  using type = T;
};
template <class T> struct Arrives<Array<T>> {
  using type = Span<T>;
};
template <> struct Arrives<Buffer> {
  using type = Span<std::byte>;
};
template <class Signature> struct Arrives<HostFunction<Signature>> {
  using type = Hostcall<Signature>;
};

template <class T> struct Arrives<CompiledIn<T>> {
  using type = T;
};

/// The type that a kernel receives for a `T`.
template <class T> using ArrivesAs = Arrives<std::remove_cvref_t<T>>::type;

template <class T> inline constexpr bool is_span = false;
template <class T> inline constexpr bool is_span<Span<T>> = true;

template <class T> inline constexpr bool is_constant = false;
template <class T> inline constexpr bool is_constant<CompiledIn<T>> = true;

template <class T> constexpr Kind kind_of() {
  if constexpr (std::is_enum_v<T>)
    return kind_of<std::underlying_type_t<T>>();
  else if constexpr (std::is_same_v<T, bool>)
    return Kind::boolean;
  else if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>)
    return Kind::pointer;
  else if constexpr (is_span<T>)
    return Kind::span;
  // By behaviour, since the standard traits leave out __int128 and _Float16.
  else if constexpr (std::is_class_v<T> || std::is_array_v<T> ||
                     !requires { static_cast<bool>(static_cast<T>(0.5) < T{}); })
    return Kind::aggregate;
  else if constexpr (static_cast<T>(0.5) > T{})
    return Kind::floating_point;
  else
    return static_cast<T>(-1) < T{} ? Kind::signed_integer : Kind::unsigned_integer;
}

template <class T> constexpr Layout layout_of() {
  if constexpr (std::is_object_v<T> && requires { sizeof(T); })
    return {.kind = kind_of<std::remove_cv_t<T>>(), .size = sizeof(T), .alignment = alignof(T)};
  else
    return {};
}

template <class T, class Element> constexpr Type referring_type() {
  return {.value = layout_of<T>(), .element = layout_of<Element>(), .read_only = std::is_const_v<Element>};
}

template <class T> constexpr Type type_of() {
  if constexpr (is_span<T>)
    return referring_type<T, typename T::element_type>();
  else if constexpr (std::is_pointer_v<T>)
    return referring_type<T, std::remove_pointer_t<T>>();
  else
    return {.value = layout_of<T>()};
}

struct ArgumentType {
  Type type;
  std::string_view spelling;
  /// An Array, a Buffer or a HostFunction.
  bool is_array = false;
  bool is_untyped = false;
  bool is_constant = false;
};

template <class T>
inline constexpr ArgumentType argument_type{.type = type_of<ArrivesAs<T>>(),
                                            .spelling = type_name<T>(),
                                            .is_array = !std::is_same_v<T, ArrivesAs<T>> && !is_constant<T>,
                                            .is_untyped = std::is_same_v<T, Buffer>,
                                            .is_constant = is_constant<T>};

struct ArgumentView {
  const void* bytes = nullptr;
  const ArgumentType* type = nullptr;
};

template <class T> ArgumentView view_of(const T& value) {
  static_assert(
      !std::is_array_v<T> && !std::is_function_v<T>,
      "a kernel argument cannot be a C array or a function: use std::array, kiln::Array or a lambda");
  return {.bytes = static_cast<const void*>(std::addressof(value)), .type = &argument_type<T>};
}

} // namespace detail

/// An argument of any type, for `Kernel::launch`. It holds a copy of the value.
class Arg {
public:
  template <class T>
    requires(!std::is_same_v<T, Arg>)
  Arg(const T& value) : value_(std::make_shared<const T>(value)), type_(detail::view_of(value).type) {}

  [[nodiscard]] detail::ArgumentView view() const { return {.bytes = value_.get(), .type = type_}; }

private:
  std::shared_ptr<const void> value_;
  const detail::ArgumentType* type_;
};

} // namespace kiln

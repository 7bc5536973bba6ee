// Values as CBOR, with each member under its name. A member that has its default value is left out.
#pragma once

#include "fields.hpp"

#include <nlohmann/json.hpp>

namespace kiln::stored {

using Json = nlohmann::json;

template <class T> inline constexpr bool is_optional = false;
template <class T> inline constexpr bool is_optional<std::optional<T>> = true;
template <class T> inline constexpr bool is_vector = false;
template <class T> inline constexpr bool is_vector<std::vector<T>> = true;
using AnyKernel = decltype(Job::kernel);

/// Calls `action` with each member's name and value.
template <class T, class Action> void for_each_field(const T& object, Action action) {
  visit_fields(const_cast<T&>(object), [&](std::string_view names, auto&... fields) {
    const auto next_name = [&] {
      std::string name(names.substr(0, names.find(',')));
      names.remove_prefix(std::min(name.size() + 2, names.size()));
      return name;
    };
    (action(next_name(), fields), ...);
  });
}

template <class T> Json to_json(const T& value) {
  if constexpr (HasFields<T>) {
    Json object = Json::object();
    for_each_field(value, [&](const std::string& name, const auto& field) { object[name] = to_json(field); });
    for_each_field(T{}, [&](const std::string& name, const auto& field) {
      if (object[name] == to_json(field))
        object.erase(name);
    });
    return object;
  } else if constexpr (std::is_same_v<T, std::string>) {
    return Json::binary({value.begin(), value.end()});
  } else if constexpr (std::is_same_v<T, Source>) {
    return to_json(*SourceText::of(value));
  } else if constexpr (std::is_same_v<T, AnyKernel>) {
    return std::visit([&](const auto& kernel) { return Json::array({value.index(), to_json(kernel)}); },
                      value);
  } else if constexpr (is_optional<T>) {
    return value ? to_json(*value) : Json();
  } else if constexpr (is_vector<T>) {
    Json list = Json::array();
    for (const auto& element : value)
      list.push_back(to_json(element));
    return list;
  } else {
    return value;
  }
}

template <class T> T from_json(const Json& json) {
  if constexpr (HasFields<T>) {
    T object{};
    for_each_field(object, [&]<class Member>(const std::string& name, Member& field) {
      if (json.contains(name))
        field = from_json<Member>(json.at(name));
    });
    return object;
  } else if constexpr (std::is_same_v<T, std::string>) {
    return {json.get_binary().begin(), json.get_binary().end()};
  } else if constexpr (std::is_same_v<T, Source>) {
    return from_json<SourceText>(json).share();
  } else if constexpr (std::is_same_v<T, AnyKernel>) {
    return json.at(0) == 0 ? T(from_json<PortableKernel>(json.at(1)))
                           : T(from_json<SourceKernel>(json.at(1)));
  } else if constexpr (is_optional<T>) {
    return json.is_null() ? T() : T(from_json<typename T::value_type>(json));
  } else if constexpr (is_vector<T>) {
    T list;
    for (const Json& element : json)
      list.push_back(from_json<typename T::value_type>(element));
    return list;
  } else {
    return json.get<T>();
  }
}

template <class T> std::string write(const T& value) {
  std::string bytes;
  Json::to_cbor(to_json(value), bytes);
  return bytes;
}

/// Throws `Error` for nesting that could overflow the stack of the library's parser, which has no limit.
void require_shallow(std::string_view cbor);

template <class T> T read(std::string_view bytes) {
  require_shallow(bytes);
  return from_json<T>(Json::from_cbor(bytes));
}

} // namespace kiln::stored

#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

namespace test {

using testing::AllOf;
using testing::ContainsRegex;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

inline std::size_t count_of(std::string_view part, std::string_view text) {
  std::size_t count = 0;
  for (std::size_t place = text.find(part); place != std::string_view::npos;
       place = text.find(part, place + 1))
    ++count;
  return count;
}

/// The message of the `Exception` that `action` throws.
template <class Exception, class Action> std::string message_of(Action action) {
  try {
    action();
  } catch (const Exception& error) {
    return error.what();
  }
  ADD_FAILURE() << "nothing was thrown";
  return {};
}

} // namespace test

#define MESSAGE_OF(Exception, ...) test::message_of<Exception>([&] { static_cast<void>(__VA_ARGS__); })

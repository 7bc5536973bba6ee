#pragma once

#include "suite.hpp"

#include <kiln/kiln.hpp>

#include <deque>
#include <functional>

namespace bench {

/// A problem's arguments on the device, in the form that each contender takes.
class Operands {
public:
  explicit Operands(const Problem& problem) {
    for (const Argument& argument : problem.arguments)
      std::visit([this](const auto& value) { add(value); }, argument);
  }

  /// Everything that the kernel writes, one array after another.
  [[nodiscard]] std::vector<std::vector<float>> outputs() const {
    std::vector<std::vector<float>> all;
    all.reserve(readers_.size());
    for (const auto& read : readers_)
      all.push_back(read());
    return all;
  }

  std::vector<kiln::Arg> pointers;
  std::vector<kiln::Arg> spans;
  std::vector<void*> raw;

private:
  template <class T> void add(const T& scalar) {
    pointers.emplace_back(scalar);
    spans.emplace_back(scalar);
    raw.push_back(const_cast<T*>(&scalar));
  }

  template <class T> void add(const Data<T>& data) {
    const kiln::Array<T> array(data.values);
    pointers.emplace_back(array.data());
    spans.emplace_back(array);
    raw.push_back(static_cast<void*>(&addresses_.emplace_back(array.data())));
    if (data.is_written)
      readers_.emplace_back([array] {
        const std::vector<T> values = array.to_vector();
        return std::vector<float>(values.begin(), values.end());
      });
  }

  std::deque<void*> addresses_;
  std::vector<std::function<std::vector<float>()>> readers_;
};

} // namespace bench

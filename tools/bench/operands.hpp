#pragma once

#include "suite.hpp"

#include <kiln/kiln.hpp>

#include <cmath>
#include <deque>
#include <functional>

#include <fmt/core.h>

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

inline kiln::Shape grid_of(const Problem& problem) {
  const auto [x, y, z] = problem.blocks();
  return kiln::grid({x, y, z}, {problem.block[0], problem.block[1], problem.block[2]});
}

inline void require_agreement(const Case& kernel, const std::vector<std::vector<float>>& expected,
                              const std::vector<std::vector<float>>& actual) {
  for (std::size_t array = 0; array < expected.size(); ++array) {
    double difference = 0;
    double norm = 0;
    for (std::size_t i = 0; i < expected[array].size(); ++i) {
      const double wanted = expected[array][i];
      difference += (actual[array][i] - wanted) * (actual[array][i] - wanted);
      norm += wanted * wanted;
    }
    if (const double error = std::sqrt(difference / norm); std::isnan(error) || error > kernel.tolerance)
      throw std::runtime_error(fmt::format("{} differs from the peer's by {:g}", kernel.name, error));
  }
}

} // namespace bench

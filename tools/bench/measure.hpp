#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <vector>

namespace bench {

template <class Work> double seconds_of(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The median of each measurement, after one round to warm up. They take turns, so drift hits all alike.
inline std::vector<double> medians(int rounds, const std::vector<std::function<double()>>& measurements) {
  std::vector<std::vector<double>> samples(measurements.size());
  for (int round = 0; round <= rounds; ++round)
    for (std::size_t i = 0; i < measurements.size(); ++i)
      if (const double sample = measurements[i](); round > 0)
        samples[i].push_back(sample);
  std::vector<double> result;
  for (std::vector<double>& series : samples) {
    std::ranges::sort(series);
    result.push_back(series[series.size() / 2]);
  }
  return result;
}

inline double geometric_mean(const std::vector<double>& values) {
  double logarithms = 0;
  for (const double value : values)
    logarithms += std::log(value);
  return std::exp(logarithms / static_cast<double>(values.size()));
}

} // namespace bench

#pragma once

#include <chrono>
#include <utility>

namespace kiln {

class Stopwatch {
public:
  /// Milliseconds since construction or the last lap.
  double lap() {
    const Clock::time_point previous = std::exchange(start_, Clock::now());
    return std::chrono::duration<double, std::milli>(start_ - previous).count();
  }

private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

} // namespace kiln

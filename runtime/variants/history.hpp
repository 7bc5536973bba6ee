#pragma once

#include "variants/probe.hpp"

#include <deque>

namespace kiln::detail {

/// Decides from the launches that no variant serves when to make another, and for what.
class LaunchHistory {
public:
  /// `earlier` are the patterns of the variants so far.
  std::optional<Pattern> add(const Probe& probe, const Pattern& launch, std::uint64_t threads,
                             const std::vector<const Pattern*>& earlier);

private:
  std::deque<Pattern> launches_;
  std::uint64_t work_ = 0;
};

} // namespace kiln::detail

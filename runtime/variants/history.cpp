#include "variants/history.hpp"

#include <algorithm>

namespace kiln::detail {

std::optional<Pattern> LaunchHistory::add(const Probe& probe, const Pattern& launch, std::uint64_t threads,
                                          const std::vector<const Pattern*>& earlier) {
  // A compile is worth a million threads, or 32 launches of any size.
  constexpr std::uint64_t enough_work = 1 << 20;
  constexpr std::uint64_t least_work = enough_work / 32;
  constexpr long enough_repeats = 3;
  constexpr std::size_t longest = 12;
  constexpr std::size_t most_narrow_variants = 4;

  work_ += std::clamp(threads, least_work, enough_work);
  launches_.push_back(launch);
  if (launches_.size() > longest)
    launches_.pop_front();
  const auto is_repeat = [&](const Pattern& other) { return probe.have_same_shape(launch, other); };
  const bool repeats = std::ranges::count_if(launches_, is_repeat) >= enough_repeats;
  if (work_ < enough_work || (!repeats && launches_.size() < longest))
    return std::nullopt;

  Pattern pattern = launch;
  std::erase_if(launches_, [&](const Pattern& other) {
    const bool is_served = repeats ? is_repeat(other) : Probe::have_same_scale(launch, other);
    if (is_served)
      probe.widen(pattern, other);
    return is_served;
  });
  // By now it is plain that what differs between them keeps changing.
  if (earlier.size() >= most_narrow_variants)
    for (const Pattern* other : earlier)
      if (Probe::have_same_scale(launch, *other))
        probe.widen(pattern, *other);
  work_ = launches_.empty() ? 0 : work_;
  return pattern;
}

} // namespace kiln::detail

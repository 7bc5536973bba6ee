#include <job/limits.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace kiln {
namespace {

struct Range {
  long usual;
  long lowest;
  long highest;
};

Range range_of(Tune kind, const Limits& limits) {
  constexpr long unbounded = std::numeric_limits<long>::max();
  const long block = std::min(limits[Limit::block_threads], limits[Limit::block_x]);
  const auto tile = static_cast<long>(std::sqrt(limits[Limit::block_threads]));
  switch (kind) {
  case Tune::block_size:
    return {256, 1, block};
  // As many blocks of the usual size as the device holds at once.
  case Tune::grid_size:
    return {limits[Limit::multiprocessors] * limits[Limit::multiprocessor_threads] / std::min(256L, block), 1,
            limits[Limit::grid_x]};
  case Tune::tile:
    return {16, 1, std::min({tile, limits[Limit::block_x], limits[Limit::block_y]})};
  case Tune::register_tile:
    return {4, 1,
            static_cast<long>(std::sqrt(std::max(limits[Limit::registers] / std::min(256L, block), 1L)))};
  // The work that it takes to fill the device.
  case Tune::threshold:
    return {limits[Limit::multiprocessors] * limits[Limit::multiprocessor_threads], 0, unbounded};
  case Tune::shared_memory:
    return {limits[Limit::shared_bytes], 0, limits[Limit::shared_bytes]};
  case Tune::cache:
    return {limits[Limit::l2_bytes], 0, limits[Limit::l2_bytes]};
  case Tune::free:
    break;
  }
  return {0, std::numeric_limits<long>::min(), unbounded};
}

} // namespace

Limits Limits::assumed(Isa isa) {
  constexpr long blocks = std::numeric_limits<std::int32_t>::max();
  return {{1024, 1024, 1024, 64, blocks, 65535, 65535, isa == Isa::gcn ? 64 << 10 : 48 << 10, 65536, 1 << 20,
           16, 1024, 32, 1}};
}

long Constant::resolve(const Limits& limits, std::optional<long> asked) const {
  if (!kind)
    return limits.values.at(std::ranges::find(limit_names, name) - limit_names.begin());
  const Range range = range_of(*kind, limits);
  return std::clamp(asked.value_or(preferred != 0 ? preferred : range.usual), range.lowest, range.highest);
}

} // namespace kiln

// What a device allows, and the tuning values that follow from that.
#pragma once

#include <job/target.hpp>
#include <kiln/tuning.hpp>

#include <array>
#include <optional>
#include <string>

namespace kiln {

inline constexpr auto limit_names = std::to_array<std::string_view>(
    {"block_threads", "block_x", "block_y", "block_z", "grid_x", "grid_y", "grid_z", "shared_bytes",
     "registers", "l2_bytes", "multiprocessors", "multiprocessor_threads", "wave_size", "has_f64"});

struct Limits {
  /// In the order of `Limit`.
  std::array<long, limit_names.size()> values{};

  long& operator[](Limit which) { return values.at(static_cast<unsigned>(which)); }
  long operator[](Limit which) const { return values.at(static_cast<unsigned>(which)); }
  [[nodiscard]] std::uint32_t block(unsigned dimension) const {
    return values[static_cast<unsigned>(Limit::block_x) + dimension];
  }
  [[nodiscard]] std::uint32_t grid(unsigned dimension) const {
    return values[static_cast<unsigned>(Limit::grid_x) + dimension];
  }

  /// Those of a small device, for a compile that has none.
  static Limits assumed(Isa isa);
};

/// A limit or tuning parameter that a kernel reads.
struct Constant {
  std::string name;
  /// Empty for a limit.
  std::optional<Tune> kind = {};
  long preferred = 0;
  long value = 0;

  /// What it should be on a device, where a user may have asked for something.
  [[nodiscard]] long resolve(const Limits& limits, std::optional<long> asked = {}) const;

  bool operator==(const Constant&) const = default;
};

} // namespace kiln

#pragma once

#include <job/abi.hpp>
#include <job/argument_map.hpp>
#include <job/limits.hpp>

#include <array>
#include <compare>
#include <cstdint>
#include <string>
#include <vector>

namespace kiln {

/// What is known of a scalar or pointer in the argument block: all of it, or that some bits are zero.
struct KnownBits {
  std::uint32_t offset = 0;
  /// At most eight.
  std::uint32_t size = 0;
  std::uint64_t mask = 0;
  std::uint64_t bits = 0;

  static constexpr std::uint64_t whole(std::uint32_t bytes) { return ~std::uint64_t{} >> (64 - (8 * bytes)); }
  auto operator<=>(const KnownBits&) const = default;
};

/// What is known of a launch that is one grid.
struct LaunchFacts {
  /// Zero where not known.
  std::array<std::uint32_t, 3> threads{};
  std::array<std::uint32_t, 3> block{};
  /// Where the argument block has pointers whose memory no other reaches, unless both only read.
  std::vector<std::uint32_t> separate = {};
  /// A quarter of the threads would still fill the device, and its blocks.
  bool has_threads_to_spare = false;

  [[nodiscard]] std::uint32_t most_threads(unsigned dimension) const {
    return threads[dimension] == 0 ? abi::max_count : threads[dimension];
  }
  /// Zero where not known.
  [[nodiscard]] std::uint32_t most_blocks(unsigned dimension, std::uint32_t ids_per_thread = 1) const {
    return block[dimension] == 0 ? 0
                                 : ((most_threads(dimension) - 1) / (block[dimension] * ids_per_thread)) + 1;
  }
  bool operator==(const LaunchFacts&) const = default;
};

/// An image made with facts is only for launches of which they hold.
struct Facts {
  /// Where the argument block has pointers into the device's own ordinary memory.
  std::vector<std::uint32_t> device_memory = {};
  /// In place of what `Job::limits` would give them.
  std::vector<Constant> constants = {};
  std::vector<KnownBits> values = {};
  std::optional<LaunchFacts> launch = {};

  bool operator==(const Facts&) const = default;
  /// To follow a kernel's name. Empty for no facts. With `arguments`, it names each value.
  [[nodiscard]] std::string description(const ArgumentMap* arguments = nullptr) const;
};

} // namespace kiln

// A launch as a row of words, and facts as a mask over such rows, so that checking them is one short loop.
#pragma once

#include "core/geometry.hpp"

#include <job/facts.hpp>
#include <job/image.hpp>

#include <span>

namespace kiln::detail {

/// The addresses that a kernel may reach through one pointer.
struct Reach {
  std::uintptr_t begin;
  std::uintptr_t end;
};

/// By place in `KernelInfo::followed_pointers`. A kernel with more has no facts about their overlap.
using Reaches = std::array<Reach, 32>;

/// What a launch that is one grid gives a kernel.
struct LaunchView {
  const std::byte* arguments;
  /// Set for raw pointers alone.
  const Reaches& reaches;
  const Geometry& geometry;
};

using Words = std::vector<std::uint64_t>;

struct Pattern {
  Words mask;
  Words bits;

  [[nodiscard]] bool matches(std::span<const std::uint64_t> words) const {
    // Without the early exit this would be vectorised, and wide loads of words just written stall the
    // processor.
    for (std::size_t index = 0; index < words.size(); ++index)
      if (((words[index] ^ bits[index]) & mask[index]) != 0)
        return false;
    return true;
  }
  bool operator==(const Pattern&) const = default;
};

/// Knows where to look in one kernel's launches.
class Probe {
public:
  static constexpr std::size_t most_words = 72;

  Probe(const KernelInfo& info, const Facts& known, std::uint64_t resident_threads);

  [[nodiscard]] std::size_t size() const { return first_value + values_.size(); }
  /// Returns the part of `words` that it filled.
  std::span<const std::uint64_t> read(const LaunchView& launch,
                                      std::array<std::uint64_t, most_words>& words) const;

  [[nodiscard]] Pattern exactly(std::span<const std::uint64_t> words) const;
  /// Keeps what also holds of `other`, and is worth knowing.
  void widen(Pattern& pattern, const Pattern& other) const;
  /// Whether two launches have the same threads and integers.
  [[nodiscard]] bool have_same_shape(const Pattern& a, const Pattern& b) const;
  /// Whether both would, or would not, give a thread several ids.
  static bool have_same_scale(const Pattern& a, const Pattern& b) {
    return a.bits[spare_word] == b.bits[spare_word];
  }
  void add_facts(const Pattern& pattern, Facts& facts) const;

private:
  /// The threads and the block come first. The flags say which pointers are aligned, and then which are
  /// separate.
  enum Word : std::uint8_t { block_word = 3, flags_word = 6, spare_word = 7, first_value = 8 };
  static constexpr unsigned first_separate_bit = 32;

  struct Value {
    std::uint32_t offset;
    std::uint32_t size;
    bool is_integer;
  };
  struct Pointer {
    std::uint32_t offset;
    /// Of a Span. Zero for a raw pointer.
    std::uint32_t element_size;
    /// False in a union, where nothing has looked at it.
    bool is_mapped;
    bool is_written;
  };

  void add_values(const Field& field, const Facts& known);
  [[nodiscard]] std::uint64_t pointer_flags(const LaunchView& launch) const;

  std::vector<Value> values_;
  std::vector<Pointer> pointers_;
  bool sees_all_pointers_;
  std::uint64_t resident_threads_;
};

} // namespace kiln::detail

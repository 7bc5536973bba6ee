// Waves: runs of 32 or 64 threads of a block. Every lane that has not returned must make the same call.
#pragma once

#include <kiln/block.hpp>
#include <kiln/primitives.hpp>

// NOLINTBEGIN(modernize-avoid-c-arrays): <array> would slow every compile
namespace kiln {

KILN_INLINE unsigned wave_size() { return kiln_wave_size(); }
KILN_INLINE unsigned lane_id() { return kiln_lane_id(); }

/// The `value` of `lane`, modulo the wave size. It is unspecified if that lane has returned.
template <class T> KILN_INLINE T shuffle(T value, unsigned lane) {

  constexpr size_t count = (sizeof(T) + sizeof(unsigned) - 1) / sizeof(unsigned);
  unsigned words[count] = {};
  __builtin_memcpy(words, static_cast<const void*>(&value), sizeof value);
#ifdef __clang__
  static_assert(__is_trivially_destructible(T) && !__is_polymorphic(T),
                "a shuffle copies its value as bytes");
#pragma unroll
#endif
  for (size_t index = 0; index < count; ++index)
    words[index] = kiln_shuffle(words[index], lane & (wave_size() - 1));
  __builtin_memcpy(static_cast<void*>(&value), words, sizeof value);
  return value;
}

// A lane whose source would be outside the wave keeps its own value.
template <class T> KILN_INLINE T shuffle_down(T value, unsigned delta) {
  return shuffle(value, delta < wave_size() - lane_id() ? lane_id() + delta : lane_id());
}
template <class T> KILN_INLINE T shuffle_up(T value, unsigned delta) {
  return shuffle(value, delta <= lane_id() ? lane_id() - delta : lane_id());
}
template <class T> KILN_INLINE T shuffle_xor(T value, unsigned mask) {
  return shuffle(value, mask < wave_size() ? lane_id() ^ mask : lane_id());
}

/// The lanes that vote true.
KILN_INLINE LaneMask ballot(bool vote) { return kiln_ballot(vote); }
KILN_INLINE bool wave_any(bool vote) { return ballot(vote) != 0; }
KILN_INLINE bool wave_all(bool vote) { return ballot(!vote) == 0; }

struct Plus {
  template <class T> KILN_INLINE T operator()(const T& a, const T& b) const { return a + b; }
};

/// Gives every lane the values of all, combined. `combine` must be associative and commutative.
template <class T, class Combine = Plus> KILN_INLINE T wave_reduce(T value, Combine combine = {}) {
  LaneMask lanes = ballot(true);
  if (lanes == ~LaneMask{} >> (64 - wave_size())) {
    for (unsigned mask = 1; mask < wave_size(); mask *= 2)
      value = combine(value, shuffle_xor(value, mask));
    return value;
  }
  // A tree would pass through the lanes that are missing.
  T total = shuffle(value, __builtin_ctzll(lanes));
  for (lanes &= lanes - 1; lanes != 0; lanes &= lanes - 1)
    total = combine(total, shuffle(value, __builtin_ctzll(lanes)));
  return total;
}

/// The same over the block. It has barriers, so every thread that has not returned must call it.
template <class T, class Combine = Plus> KILN_INLINE T block_reduce(T value, Combine combine = {}) {
  constexpr size_t most_waves = 32;
  T* const partials = shared<T, most_waves>().data();
  bool* const is_present = shared<bool, most_waves>(zeroed).data();
  const unsigned wave = flat_thread_id() / wave_size();
  const bool leads = lane_id() == static_cast<unsigned>(__builtin_ctzll(ballot(true)));

  value = wave_reduce(value, combine);
  if (leads) {
    __builtin_memcpy(static_cast<void*>(&partials[wave]), static_cast<const void*>(&value), sizeof value);
    is_present[wave] = true;
  }
  barrier();
  bool is_first = true;
  for (unsigned other = 0; other * wave_size() < flat_block_size(); ++other)
    if (is_present[other]) {
      value = is_first ? partials[other] : static_cast<T>(combine(value, partials[other]));
      is_first = false;
    }
  barrier();
  if (leads)
    is_present[wave] = false;
  return value;
}

} // namespace kiln
// NOLINTEND(modernize-avoid-c-arrays)

// A warp of CUDA's has 32 lanes on every device, so a wave of 64 is two. HIP's is the wave itself.
//
// Only NVIDIA needs to be told which lanes take part. Elsewhere they are those that arrive together.
#pragma once

#include <kiln/dialect/language.hpp>

namespace kiln::dialect {

#ifdef __HIP__
using Mask = unsigned long long;
struct WarpSize {
  KILN_INLINE operator int() const { return static_cast<int>(wave_size()); }
};
inline constexpr WarpSize warp_size;
#else
using Mask = unsigned;
inline constexpr int warp_size = 32;
#endif

inline constexpr Mask all_lanes = ~Mask{};

KILN_INLINE unsigned first_lane(int width = warp_size) { return lane_id() & -width; }
KILN_INLINE bool needs_mask(Mask mask) { return target_is("nvidia") && static_cast<unsigned>(mask) != ~0U; }

/// The forms without a mask are for the lanes that happen to be together.
KILN_INLINE Mask active_lanes() {
  return target_is("nvidia") ? intrinsic<unsigned>("llvm.nvvm.activemask") : ballot(true) >> first_lane();
}
KILN_INLINE Mask implied_mask() { return target_is("nvidia") ? active_lanes() : all_lanes; }

KILN_INLINE Mask vote(Mask mask, bool predicate) {
  if (needs_mask(mask))
    return intrinsic<unsigned>("llvm.nvvm.vote.ballot.sync", static_cast<unsigned>(mask), predicate);
  return (ballot(predicate) >> first_lane()) & mask;
}

template <class T> KILN_INLINE T exchange(Mask mask, T value, unsigned lane) {
  if (!needs_mask(mask))
    return shuffle(value, lane);
  unsigned words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, static_cast<const void*>(&value), sizeof value);
#pragma unroll
  for (unsigned& word : words)
    word = intrinsic<unsigned>("llvm.nvvm.shfl.sync.idx.i32", static_cast<unsigned>(mask), word, lane, 31);
  __builtin_memcpy(static_cast<void*>(&value), words, sizeof value);
  return value;
}

/// Folds in the value of each lane of `mask`, with that lane's number in its warp.
template <class T, class Result, class Step> KILN_INLINE Result over_lanes(Mask mask, T value, Result result,
                                                                           Step step) {
  for (Mask lanes = vote(mask, true); lanes != 0; lanes &= lanes - 1) {
    const unsigned lane = __builtin_ctzll(lanes);
    result = step(result, exchange(mask, value, first_lane() + lane), lane);
  }
  return result;
}

} // namespace kiln::dialect

inline constexpr auto warpSize = kiln::dialect::warp_size;

KILN_INLINE unsigned __lane_id() { return kiln::lane_id() - kiln::dialect::first_lane(); }
KILN_INLINE kiln::dialect::Mask __activemask() { return kiln::dialect::active_lanes(); }

KILN_INLINE void __syncwarp(kiln::dialect::Mask mask = kiln::dialect::all_lanes) {
  if (kiln::target_is("nvidia")) {
    kiln::intrinsic("llvm.nvvm.bar.warp.sync", static_cast<unsigned>(mask));
  } else {
    kiln::fence(kiln::Scope::block, kiln::Order::release);
    kiln::ballot(true);
    kiln::fence(kiln::Scope::block, kiln::Order::acquire);
  }
}

// Each warp is cut into runs of `width` lanes. `lane` is this one's place in its run.
#define KILN_SHUFFLE(name, source)                                                                           \
  template <class T> KILN_INLINE T name##_sync(kiln::dialect::Mask mask, T value, unsigned other,            \
                                               int width = warpSize) {                                       \
    const unsigned last = width - 1;                                                                         \
    [[maybe_unused]] const unsigned own = kiln::lane_id();                                                   \
    [[maybe_unused]] const unsigned lane = own & last;                                                       \
    return kiln::dialect::exchange(mask, value, source);                                                     \
  }                                                                                                          \
  template <class T> KILN_INLINE T name(T value, unsigned other, int width = warpSize) {                     \
    return name##_sync(kiln::dialect::implied_mask(), value, other, width);                                  \
  }

KILN_SHUFFLE(__shfl, (own - lane) | (other & last))
KILN_SHUFFLE(__shfl_up, other <= lane ? own - other : own)
KILN_SHUFFLE(__shfl_down, other <= last - lane ? own + other : own)
// It may read from an earlier run, but not from a later one.
KILN_SHUFFLE(__shfl_xor, (own ^ (other % warpSize)) <= (own | last) ? own ^ (other % warpSize) : own)
#undef KILN_SHUFFLE

KILN_INLINE kiln::dialect::Mask __ballot_sync(kiln::dialect::Mask mask, int predicate) {
  return kiln::dialect::vote(mask, predicate != 0);
}
KILN_INLINE int __any_sync(kiln::dialect::Mask mask, int predicate) {
  return __ballot_sync(mask, predicate) != 0;
}
KILN_INLINE int __all_sync(kiln::dialect::Mask mask, int predicate) {
  return __ballot_sync(mask, predicate == 0) == 0;
}
KILN_INLINE int __uni_sync(kiln::dialect::Mask mask, int predicate) {
  const kiln::dialect::Mask votes = __ballot_sync(mask, predicate);
  return static_cast<int>(votes == __ballot_sync(mask, 1)) | static_cast<int>(votes == 0);
}
KILN_INLINE kiln::dialect::Mask __ballot(int predicate) {
  return __ballot_sync(kiln::dialect::implied_mask(), predicate);
}
KILN_INLINE int __any(int predicate) { return __any_sync(kiln::dialect::implied_mask(), predicate); }
KILN_INLINE int __all(int predicate) { return __all_sync(kiln::dialect::implied_mask(), predicate); }

template <class T> KILN_INLINE kiln::dialect::Mask __match_any_sync(kiln::dialect::Mask mask, T value) {
  using kiln::dialect::Mask;
  unsigned long long bits = 0;
  static_assert(sizeof value <= sizeof bits);
  __builtin_memcpy(&bits, &value, sizeof value);
  return kiln::dialect::over_lanes(mask, bits, Mask{},
                                   [bits](Mask same, unsigned long long other, unsigned lane) {
                                     return same | (Mask{other == bits} << lane);
                                   });
}

template <class T> KILN_INLINE kiln::dialect::Mask __match_all_sync(kiln::dialect::Mask mask, T value,
                                                                    int* is_same) {
  *is_same = __match_any_sync(mask, value) == __ballot_sync(mask, 1);
  return *is_same ? mask : 0;
}

#define KILN_REDUCE(name, start, result)                                                                     \
  template <class T> KILN_INLINE T __reduce_##name##_sync(kiln::dialect::Mask mask, T value) {               \
    return kiln::dialect::over_lanes(mask, value, static_cast<T>(start),                                     \
                                     [](T a, T b, unsigned) -> T { return result; });                        \
  }

KILN_REDUCE(add, 0, (static_cast<unsigned>(a) + b))
KILN_REDUCE(min, value, (a < b ? a : b))
KILN_REDUCE(max, value, (a < b ? b : a))
KILN_REDUCE(and, value, (a & b))
KILN_REDUCE(or, 0, (a | b))
KILN_REDUCE(xor, 0, (a ^ b))
#undef KILN_REDUCE

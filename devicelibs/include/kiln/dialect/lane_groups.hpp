// The cooperative groups whose members are known only at run time.
#pragma once

#include <kiln/dialect/threads.hpp>
#include <kiln/dialect/warps.hpp>

namespace kiln::dialect {

inline constexpr unsigned mask_bits = 8 * sizeof(Mask);

KILN_INLINE Mask lanes_below(unsigned lane) { return lane >= mask_bits ? all_lanes : (Mask{1} << lane) - 1; }
KILN_INLINE unsigned count(Mask lanes) { return __builtin_popcountll(lanes); }

/// The lane that has `rank` others of `lanes` before it, or the last of a warp.
KILN_INLINE unsigned lane_of_rank(Mask lanes, unsigned rank) {
  unsigned lane = 0;
#pragma unroll
  for (unsigned step = mask_bits / 2; step > 0; step /= 2)
    if (count(lanes & lanes_below(lane + step)) <= rank)
      lane += step;
  return lane;
}

} // namespace kiln::dialect

namespace cooperative_groups {

/// Some lanes of a warp, or with none the whole block.
class thread_group {
public:
  KILN_INLINE explicit thread_group(kiln::dialect::Mask lanes) : lanes_(lanes) {}

  KILN_INLINE void sync() const { lanes_ == 0 ? __syncthreads() : __syncwarp(lanes_); }
  [[nodiscard]] KILN_INLINE unsigned thread_rank() const {
    return lanes_ == 0 ? kiln::flat_thread_id() : rank_among_lanes();
  }
  [[nodiscard]] KILN_INLINE unsigned size() const {
    return lanes_ == 0 ? kiln::flat_block_size() : kiln::dialect::count(lanes_);
  }
  [[nodiscard]] KILN_INLINE unsigned num_threads() const { return size(); }

  /// Its members in this warp.
  [[nodiscard]] KILN_INLINE kiln::dialect::Mask lanes() const {
    return lanes_ != 0 ? lanes_ : kiln::dialect::lanes_below(size() - thread_rank() + __lane_id());
  }

protected:
  [[nodiscard]] KILN_INLINE unsigned rank_among_lanes() const {
    return kiln::dialect::count(lanes_ & kiln::dialect::lanes_below(__lane_id()));
  }

  kiln::dialect::Mask lanes_;
};

class coalesced_group : public thread_group {
public:
  /// It is number `place` of `groups` that its parent was cut into.
  KILN_INLINE coalesced_group(kiln::dialect::Mask lanes, unsigned place, unsigned groups)
      : thread_group(lanes), place_(place), groups_(groups) {}

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): these have no branch to a barrier
  KILN_INLINE void sync() const { __syncwarp(lanes_); }
  [[nodiscard]] KILN_INLINE unsigned thread_rank() const { return rank_among_lanes(); }
  [[nodiscard]] KILN_INLINE unsigned size() const { return kiln::dialect::count(lanes_); }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)
  [[nodiscard]] KILN_INLINE unsigned meta_group_rank() const { return place_; }
  [[nodiscard]] KILN_INLINE unsigned meta_group_size() const { return groups_; }

  template <class T> [[nodiscard]] KILN_INLINE T shfl(T value, unsigned rank) const {
    return __shfl_sync(lanes_, value, kiln::dialect::lane_of_rank(lanes_, rank));
  }
  template <class T> [[nodiscard]] KILN_INLINE T shfl_up(T value, unsigned delta) const {
    return shfl(value, thread_rank() - (delta <= thread_rank() ? delta : 0));
  }
  template <class T> [[nodiscard]] KILN_INLINE T shfl_down(T value, unsigned delta) const {
    return shfl(value, thread_rank() + (delta < size() - thread_rank() ? delta : 0));
  }
  [[nodiscard]] KILN_INLINE int any(int predicate) const { return __any_sync(lanes_, predicate); }
  [[nodiscard]] KILN_INLINE int all(int predicate) const { return __all_sync(lanes_, predicate); }
  [[nodiscard]] KILN_INLINE kiln::dialect::Mask ballot(int predicate) const {
    return by_rank(__ballot_sync(lanes_, predicate));
  }
  template <class T> [[nodiscard]] KILN_INLINE kiln::dialect::Mask match_any(T value) const {
    return by_rank(__match_any_sync(lanes_, value));
  }
  template <class T> KILN_INLINE kiln::dialect::Mask match_all(T value, int& is_same) const {
    return by_rank(__match_all_sync(lanes_, value, &is_same));
  }

private:
  [[nodiscard]] KILN_INLINE kiln::dialect::Mask by_rank(kiln::dialect::Mask chosen) const {
    using namespace kiln::dialect;
    Mask ranks = 0;
    for (; chosen != 0; chosen &= chosen - 1)
      ranks |= Mask{1} << count(lanes_ & lanes_below(__builtin_ctzll(chosen)));
    return ranks;
  }

  unsigned place_;
  unsigned groups_;
};

KILN_INLINE coalesced_group coalesced_threads() { return {__activemask(), 0, 1}; }

KILN_INLINE coalesced_group tiled_partition(const thread_group& parent, unsigned size) {
  using namespace kiln::dialect;
  if (__builtin_popcount(size) != 1 || size > static_cast<unsigned>(warpSize))
    kiln::fail("a tile's size must be a power of two, and at most a warp");
  const Mask lanes = parent.lanes();
  const unsigned first = count(lanes & lanes_below(__lane_id())) & -size;
  return {lanes & ~lanes_below(lane_of_rank(lanes, first)) &
              lanes_below(lane_of_rank(lanes, first + size - 1) + 1),
          parent.thread_rank() / size, (parent.size() + size - 1) / size};
}

KILN_INLINE coalesced_group binary_partition(const thread_group& parent, bool side) {
  const kiln::dialect::Mask lanes = parent.lanes();
  const kiln::dialect::Mask votes = __ballot_sync(lanes, static_cast<int>(side));
  const kiln::dialect::Mask alike = side ? votes : lanes & ~votes;
  return {alike, side && alike != lanes ? 1U : 0U, alike != lanes ? 2U : 1U};
}

template <class Label> KILN_INLINE coalesced_group labeled_partition(const thread_group& parent,
                                                                     Label label) {
  using namespace kiln::dialect;
  if constexpr (__is_same(Label, bool))
    return binary_partition(parent, label);
  const Mask alike = __match_any_sync(parent.lanes(), label);
  const unsigned first = __builtin_ctzll(alike);
  const Mask firsts = __ballot_sync(parent.lanes(), first == __lane_id());
  return {alike, count(firsts & lanes_below(first)), count(firsts)};
}

} // namespace cooperative_groups

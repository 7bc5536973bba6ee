// <cooperative_groups.h>: blocks, tiles of up to a warp, and what a group does together.
#pragma once

#include <kiln/dialect/lane_groups.hpp>

namespace cooperative_groups {

struct thread_block : thread_group {
  KILN_INLINE thread_block() : thread_group(0) {}

  KILN_INLINE static void sync() { __syncthreads(); }
  KILN_INLINE static unsigned thread_rank() { return kiln::flat_thread_id(); }
  KILN_INLINE static unsigned size() { return kiln::flat_block_size(); }
  KILN_INLINE static unsigned num_threads() { return size(); }
  KILN_INLINE static dim3 group_index() { return blockIdx; }
  KILN_INLINE static dim3 thread_index() { return threadIdx; }
  KILN_INLINE static dim3 dim_threads() { return blockDim; }
  KILN_INLINE static dim3 group_dim() { return blockDim; }
};

struct grid_group {
  KILN_INLINE static void sync() {
    kiln_unsupported("a barrier over the whole grid is not supported; use two launches");
  }
  KILN_INLINE static unsigned long long num_blocks() { return 1ULL * gridDim.x * gridDim.y * gridDim.z; }
  KILN_INLINE static unsigned long long block_rank() {
    return (((1ULL * blockIdx.z * gridDim.y) + blockIdx.y) * gridDim.x) + blockIdx.x;
  }
  KILN_INLINE static unsigned long long size() { return num_blocks() * thread_block::size(); }
  KILN_INLINE static unsigned long long num_threads() { return size(); }
  KILN_INLINE static unsigned long long thread_rank() {
    return (block_rank() * thread_block::size()) + thread_block::thread_rank();
  }
};

template <unsigned Size, class Parent = void> class thread_block_tile : public coalesced_group {
  static_assert(__builtin_popcount(Size) == 1 && Size <= kiln::dialect::mask_bits,
                "a tile of more than a warp is not supported");

public:
  KILN_INLINE explicit thread_block_tile(unsigned rank, unsigned threads)
      : coalesced_group(mask(), rank / Size, (threads + Size - 1) / Size) {}
  template <class Other> KILN_INLINE thread_block_tile(const thread_block_tile<Size, Other>& same)
      : coalesced_group(same) {}

  KILN_INLINE static void sync() { __syncwarp(mask()); }
  KILN_INLINE static unsigned thread_rank() { return kiln::lane_id() % Size; }
  KILN_INLINE static constexpr unsigned size() { return Size; }
  KILN_INLINE static constexpr unsigned num_threads() { return Size; }

  template <class T> KILN_INLINE static T shfl(T value, unsigned lane) {
    return __shfl_sync(mask(), value, lane, Size);
  }
  template <class T> KILN_INLINE static T shfl_up(T value, unsigned delta) {
    return __shfl_up_sync(mask(), value, delta, Size);
  }
  template <class T> KILN_INLINE static T shfl_down(T value, unsigned delta) {
    return __shfl_down_sync(mask(), value, delta, Size);
  }
  template <class T> KILN_INLINE static T shfl_xor(T value, unsigned bits) {
    return __shfl_xor_sync(mask(), value, bits, Size);
  }
  KILN_INLINE static kiln::dialect::Mask ballot(int predicate) {
    return __ballot_sync(mask(), predicate) >> first();
  }
  KILN_INLINE static int any(int predicate) { return __any_sync(mask(), predicate); }
  KILN_INLINE static int all(int predicate) { return __all_sync(mask(), predicate); }

private:
  static constexpr unsigned most = kiln::dialect::mask_bits;
  KILN_INLINE static unsigned first() { return Size == most ? 0 : __lane_id() - thread_rank(); }
  KILN_INLINE static kiln::dialect::Mask mask() {
    return kiln::dialect::all_lanes >> (most - Size) << first();
  }
};

KILN_INLINE thread_block this_thread_block() { return {}; }
KILN_INLINE grid_group this_grid() { return {}; }
KILN_INLINE thread_block_tile<1> this_thread() { return thread_block_tile<1>(0, 1); }
template <class Group> KILN_INLINE void sync(const Group& group) { group.sync(); }

template <unsigned Size, class Parent> KILN_INLINE thread_block_tile<Size, Parent>
tiled_partition(const Parent& parent) {
  return thread_block_tile<Size, Parent>(parent.thread_rank(), parent.size());
}

template <class T> struct plus {
  KILN_INLINE T operator()(T a, T b) const { return a + b; }
};
template <class T> struct less {
  KILN_INLINE T operator()(T a, T b) const { return b < a ? b : a; }
};
template <class T> struct greater {
  KILN_INLINE T operator()(T a, T b) const { return a < b ? b : a; }
};
template <class T> struct bit_and {
  KILN_INLINE T operator()(T a, T b) const { return a & b; }
};
template <class T> struct bit_or {
  KILN_INLINE T operator()(T a, T b) const { return a | b; }
};
template <class T> struct bit_xor {
  KILN_INLINE T operator()(T a, T b) const { return a ^ b; }
};

template <class Group>
concept Shuffling = __is_base_of(coalesced_group, Group);

template <Shuffling Group, class T, class Combine = plus<T>>
KILN_INLINE T inclusive_scan(const Group& group, T value, Combine combine = {}) {
  for (unsigned delta = 1; delta < group.size(); delta *= 2)
    if (const T before = group.shfl_up(value, delta); group.thread_rank() >= delta)
      value = combine(before, value);
  return value;
}

template <Shuffling Group, class T, class Combine = plus<T>>
KILN_INLINE T exclusive_scan(const Group& group, T value, Combine combine = {}) {
  const T before = group.shfl_up(inclusive_scan(group, value, combine), 1);
  return group.thread_rank() == 0 ? T{} : before;
}

template <class T, class Combine> KILN_INLINE T reduce(const coalesced_group& group, T value,
                                                       Combine combine) {
  return group.shfl(inclusive_scan(group, value, combine), group.size() - 1);
}

template <unsigned Size, class Parent, class T, class Combine>
KILN_INLINE T reduce(const thread_block_tile<Size, Parent>& tile, T value, Combine combine) {
#pragma unroll
  for (unsigned bits = Size / 2; bits > 0; bits /= 2)
    value = combine(value, tile.shfl_xor(value, bits));
  return value;
}

} // namespace cooperative_groups

#pragma once

#include <kiln/elementwise.hpp>

#include <memory>

namespace kiln {
namespace detail {

#define KILN_UNROLL _Pragma("clang loop unroll(full)")

/// What the tiles of a scan tell later ones. Each word has a state beside four bytes of the value, so no
/// fence is needed: a value is whole when all its words agree.
template <class T> struct TileBoard {
  enum State : std::uint8_t { missing, own_total, running_total };
  static constexpr std::size_t words = divide_up(sizeof(T), sizeof(std::uint32_t));

  /// Among these, waiting costs more than polling.
  static constexpr std::size_t few_tiles = 256;

  /// The last counts the tiles that have begun.
  Span<std::uint64_t> cells;

  void post(std::size_t tile, State state, const T& value) const {
    std::array<std::uint32_t, words> parts{};
    __builtin_memcpy(parts.data(), static_cast<const void*>(&value), sizeof value);
    for (std::size_t word = 0; word < words; ++word)
      atomic_store(cells.data() + (tile * words) + word, (std::uint64_t{state} << 32U) | parts[word]);
  }

  State read(std::size_t tile, T& value) const {
    std::array<std::uint32_t, words> parts{};
    std::uint64_t states = 0;
    for (std::size_t word = 0; word < words; ++word) {
      const std::uint64_t cell = atomic_load(cells.data() + (tile * words) + word);
      parts[word] = static_cast<std::uint32_t>(cell);
      states = word == 0 ? cell >> 32U : states & (cell >> 32U);
    }
    __builtin_memcpy(static_cast<void*>(&value), parts.data(), sizeof value);
    return static_cast<State>(states);
  }

  /// Polling would take bandwidth from the tiles that are being waited for.
  static void rest(unsigned nanoseconds) {
    if (target_is("nvidia"))
      intrinsic("llvm.nvvm.nanosleep", nanoseconds);
  }

  /// Each lane reads one of the tiles before `end`, until all have posted.
  State await(std::size_t end, T& value, unsigned nanoseconds) const {
    const unsigned lane = lane_id();
    for (State state = lane < end ? missing : running_total;; rest(nanoseconds)) {
      if (state == missing)
        state = read(end - 1 - lane, value);
      if (!wave_any(state == missing))
        return state;
    }
  }

  /// The total of all before `tile`, in lane 0. A whole wave looks back, a tile for each lane.
  template <class Combine> [[nodiscard]] T total_before(std::size_t tile, const Combine& combine) const {
    const unsigned lane = lane_id();
    T total{};
    if (tile >= few_tiles)
      rest(1000);
    for (std::size_t end = tile;; end -= wave_size()) {
      T value{};
      const State state = await(end, value, tile < few_tiles ? 0 : 500);
      const LaneMask complete = ballot(state == running_total);
      const unsigned last = complete == 0 ? wave_size() - 1 : __builtin_ctzll(complete);
      for (unsigned delta = 1; delta < wave_size(); delta *= 2)
        if (const T earlier = shuffle(value, lane + delta); lane + delta <= last)
          value = combine(earlier, value);
      total = end == tile ? value : static_cast<T>(combine(value, total));
      if (complete != 0)
        return total;
    }
  }
};

/// One pass, in which each block scans a tile and takes the total so far from those before it.
template <class T, class Combine, bool IsExclusive,
          std::size_t Rows = sizeof(T) <= 16 ? 8 : 2> struct ScanTiles {
  /// Each lane has `Rows` groups, each of which is one wide access.
  static constexpr std::size_t width = std::clamp<std::size_t>(16 / sizeof(T), 1, 4);
  static constexpr std::size_t each = width * Rows;
  using Group = std::array<T, width>;
  using Groups = std::array<Group, Rows>;
  static constexpr std::size_t alignment =
      std::max(alignof(T), std::min<std::size_t>(sizeof(Group) & -sizeof(Group), 16));

  Span<const T> in;
  Span<T> out;
  T initial;
  Combine combine;
  TileBoard<T> board;

  void operator()() const {
    // A tile must not wait for one that has yet to begin. NVIDIA starts blocks in order.
    const auto ticket = shared<std::size_t, 1>();
    if (!target_is("nvidia")) {
      if (thread_id() == 0)
        ticket[0] = atomic_add(&board.cells[board.cells.size() - 1], 1);
      barrier();
    }
    const std::size_t tile = target_is("nvidia") ? block_id() : ticket[0];
    const unsigned wave = thread_id() / wave_size();
    const std::size_t first =
        (tile * block_size() * each) + (each * wave * wave_size()) + (lane_id() * width);
    const bool is_wide =
        (tile + 1) * block_size() * each <= in.size() &&
        (reinterpret_cast<std::uintptr_t>(in.data()) | reinterpret_cast<std::uintptr_t>(out.data())) %
                alignment ==
            0;

    Groups groups = load(first, is_wide);
    const T prefix = join(tile, wave, scan_wave(groups));
    if constexpr (IsExclusive)
      shift(groups, prefix);
    else if (tile != 0 || wave != 0)
      add(groups, prefix);
    store(groups, first, is_wide);
  }

  /// Past the end it repeats the last element, since `combine` need have no identity.
  [[nodiscard]] Groups load(std::size_t first, bool is_wide) const {
    Groups groups{};
    if (is_wide) {
      KILN_UNROLL for (std::size_t row = 0; row < Rows; ++row) groups[row] = *std::assume_aligned<alignment>(
          reinterpret_cast<const Group*>(in.data() + first + (row * wave_size() * width)));
      // LLVM would otherwise merge these with the narrow reads below.
      __asm__ volatile("" ::: "memory");
    } else {
      KILN_UNROLL for (std::size_t index = 0; index < each; ++index) groups[index / width][index % width] =
          in.data()[std::min(first + place_of(index), in.size() - 1)];
    }
    return groups;
  }

  void store(const Groups& groups, std::size_t first, bool is_wide) const {
    if (is_wide) {
      KILN_UNROLL for (std::size_t row = 0; row < Rows; ++row) *
          std::assume_aligned<alignment>(
              reinterpret_cast<Group*>(out.data() + first + (row * wave_size() * width))) = groups[row];
    } else {
      KILN_UNROLL for (std::size_t index = 0; index < each; ++index) if (first + place_of(index) < out.size())
          out.data()[first + place_of(index)] = groups[index / width][index % width];
    }
  }

  static std::size_t place_of(std::size_t index) {
    return (index / width * wave_size() * width) + (index % width);
  }

  void add(Group& group, const T& prefix) const {
    KILN_UNROLL for (std::size_t index = 0; index < width; ++index) group[index] =
        combine(prefix, group[index]);
  }
  void add(Groups& groups, const T& prefix) const {
    KILN_UNROLL for (std::size_t row = 0; row < Rows; ++row) add(groups[row], prefix);
  }

  /// Returns the wave's total.
  T scan_wave(Groups& groups) const {
    const unsigned lane = lane_id();
    T carry{};
    KILN_UNROLL for (std::size_t row = 0; row < Rows; ++row) {
      Group& group = groups[row];
      KILN_UNROLL for (std::size_t index = 1; index < width; ++index) group[index] =
          combine(group[index - 1], group[index]);
      T total = group.back();
      KILN_UNROLL for (unsigned step = 0; step < 6;
                       ++step) if (const unsigned delta = 1U << step;
                                   delta < wave_size()) if (const T earlier = shuffle(total, lane - delta);
                                                            lane >= delta) total = combine(earlier, total);
      if (row != 0)
        total = combine(carry, total);
      if (const T before = shuffle(total, lane - 1); lane != 0 || row != 0)
        add(group, lane == 0 ? carry : before);
      carry = shuffle(total, wave_size() - 1);
    }
    return carry;
  }

  /// The total of all before this wave, if there is anything.
  [[nodiscard]] T join(std::size_t tile, unsigned wave, const T& wave_total) const {
    T* const totals = shared<T, 8>().data();
    if (lane_id() == 0)
      totals[wave] = wave_total;
    barrier();
    if (wave == 0) {
      const unsigned waves = block_size() / wave_size();
      T own = totals[0];
      for (unsigned other = 1; other < waves; ++other)
        own = combine(own, totals[other]);
      if (tile != 0 && lane_id() == 0)
        board.post(tile, TileBoard<T>::own_total, own);
      T prefix = tile == 0 ? initial : board.total_before(tile, combine);
      // This also keeps lane 0 from writing the totals that other lanes have yet to read.
      const bool has_prefix = wave_any(IsExclusive || tile != 0);
      if (lane_id() == 0) {
        board.post(tile, TileBoard<T>::running_total,
                   has_prefix ? static_cast<T>(combine(prefix, own)) : own);
        for (unsigned other = 0; other < waves; ++other) {
          const T total = std::exchange(totals[other], prefix);
          prefix = has_prefix || other != 0 ? static_cast<T>(combine(prefix, total)) : total;
        }
      }
    }
    barrier();
    return totals[wave];
  }

  /// Adds `prefix`, and gives each element the value of the one before it.
  void shift(Groups& groups, T prefix) const {
    add(groups, prefix);
    KILN_UNROLL for (std::size_t row = 0; row < Rows; ++row) {
      const T before = shuffle(groups[row].back(), lane_id() - 1);
      KILN_UNROLL for (std::size_t index = width - 1; index > 0; --index) groups[row][index] =
          groups[row][index - 1];
      groups[row][0] = lane_id() == 0 ? std::exchange(prefix, before) : before;
    }
  }
};

#undef KILN_UNROLL

/// On the CPU and OpenCL: the total of each run but the last, the totals before each, and then each run.
template <bool IsExclusive, class T, class Combine> void
scan_runs(Span<const T> in, Span<T> out, const T& initial, const Combine& combine, const Stream& stream) {
  constexpr std::size_t run = 1 << 16;
  const auto totals = Array<T>::uninitialized(divide_up(in.size(), run), stream.device());
  kiln::launch(threads(totals.size() - 1).on(stream).label("scan"), [in, totals, combine] {
    const T* elements = in.data() + (global_id() * run);
    T total = elements[0];
    for (std::size_t index = 1; index < run; ++index)
      total = combine(total, elements[index]);
    totals[global_id() + 1] = total;
  });
  kiln::launch(threads(1).on(stream).label("scan"), [totals, initial, combine] {
    totals[0] = initial;
    for (std::size_t index = IsExclusive ? 1 : 2; index < totals.size(); ++index)
      totals[index] = combine(totals[index - 1], totals[index]);
  });
  kiln::launch(threads(totals.size()).on(stream).label("scan"), [in, out, totals, combine] {
    T total = totals[global_id()];
    const std::size_t end = std::min((global_id() + 1) * run, in.size());
    for (std::size_t index = global_id() * run; index < end; ++index) {
      const T next =
          IsExclusive || index != 0 ? static_cast<T>(combine(total, in.data()[index])) : in.data()[index];
      out.data()[index] = IsExclusive ? total : next;
      total = next;
    }
  });
}

template <class Tiles, class T, class Combine> void
scan_tiles(Span<const T> in, Span<T> out, const T& initial, const Combine& combine, const Stream& stream) {
  const Device device = stream.device();
  const auto block = std::max<unsigned>(algorithm_block(device), device.limit(Limit::wave_size));
  const std::size_t tiles = divide_up(in.size(), block * Tiles::each);
  const auto cells =
      Array<std::uint64_t>::uninitialized((tiles * TileBoard<T>::words) + 1, device, Memory::device);
  kiln::fill(cells.span(), 0, stream);
  kiln::launch(grid(tiles, block).on(stream).label("scan"), Tiles{in, out, initial, combine, {cells}});
}

template <bool IsExclusive, class T, class Combine> void scan(Span<const T> in, Span<T> out, const T& initial,
                                                              const Combine& combine, const Stream& stream) {
  require_size(IsExclusive ? "exclusive_scan" : "inclusive_scan", out.size(), in.size());
  if (in.empty())
    return;
  // OpenCL does not promise that a block which others wait for will run.
  if (stream.device().is_cpu() || stream.device().is_opencl())
    scan_runs<IsExclusive>(in, out, initial, combine, stream);
  else
    scan_tiles<ScanTiles<T, Combine, IsExclusive>>(in, out, initial, combine, stream);
}

} // namespace detail

/// `out[i]` combines `in[0]` to `in[i]`. The two may be the same. `combine` must be associative, and on a GPU
/// its grouping can differ from run to run.
template <class T, class Combine = Plus>
void inclusive_scan(std::type_identity_t<Span<const T>> in, Span<T> out, const Combine& combine = {},
                    const Stream& stream = Stream::current()) {
  detail::scan<false>(in, out, T{}, combine, stream);
}

/// The same, with `initial` and all before `in[i]`.
template <class T, class Combine = Plus>
void exclusive_scan(std::type_identity_t<Span<const T>> in, Span<T> out,
                    const std::type_identity_t<T>& initial = {}, const Combine& combine = {},
                    const Stream& stream = Stream::current()) {
  detail::scan<true>(in, out, initial, combine, stream);
}

} // namespace kiln

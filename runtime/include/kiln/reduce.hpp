#pragma once

#include <kiln/elementwise.hpp>

namespace kiln {
namespace detail {

/// Each block's share of `value_at` over an index range. No block is without one.
template <class T, class Combine, class ValueAt> struct ReduceBlocks {
  static constexpr std::size_t each = sizeof(T) <= 8 ? 16 : 4;

  std::size_t count;
  /// For the pass that leaves one total.
  T initial;
  Combine combine;
  ValueAt value_at;
  Span<T> totals;

  /// As a tree, so that no read waits for another.
  template <std::size_t Count> [[nodiscard]] T fold(std::size_t first, std::size_t step) const {
    if constexpr (Count == 1)
      return value_at(first);
    else
      return combine(fold<Count / 2>(first, step), fold<Count / 2>(first + (Count / 2 * step), step));
  }

  /// The same where the range ends.
  template <std::size_t... Index> [[nodiscard]] T fold_rest(std::size_t first, std::size_t step,
                                                            std::index_sequence<Index...> /*indices*/) const {
    const std::array<T, each> values{
        (first + (Index * step) < count ? static_cast<T>(value_at(first + (Index * step))) : initial)...};
    T total = values[0];
    ((total = Index != 0 && first + (Index * step) < count ? static_cast<T>(combine(total, values[Index]))
                                                           : total),
     ...);
    return total;
  }

  void operator()() const {
    const std::size_t row = block_size();
    std::size_t first = (block_id() * row * each) + thread_id();
    if (first >= count)
      return;
    const auto part = [&] {
      return first + ((each - 1) * row) < count ? fold<each>(first, row)
                                                : fold_rest(first, row, std::make_index_sequence<each>());
    };
    T total = part();
    while ((first += grid_size() * row * each) < count)
      total = combine(total, part());
    total = block_reduce(total, combine);
    if (thread_id() == 0)
      totals[block_id()] = totals.size() == 1 ? static_cast<T>(combine(initial, total)) : total;
  }
};

/// On the CPU each thread takes a run, in several sums at once so that it can use vectors.
template <class T, class Combine, class ValueAt> struct ReduceRuns {
  static constexpr std::size_t run = 1 << 14;

  std::size_t count;
  /// For the pass that leaves one total.
  T initial;
  Combine combine;
  ValueAt value_at;
  Span<T> totals;

  template <std::size_t... Lane> T fold_lanes(std::size_t& index, std::size_t end,
                                              std::index_sequence<Lane...> /*lanes*/) const {
    std::array<T, sizeof...(Lane)> sums{static_cast<T>(value_at(index + Lane))...};
    for (index += sums.size(); index + sums.size() <= end; index += sums.size())
      ((sums[Lane] = combine(sums[Lane], static_cast<T>(value_at(index + Lane)))), ...);
    for (std::size_t lane = 1; lane < sums.size(); ++lane)
      sums[0] = combine(sums[0], sums[lane]);
    return sums[0];
  }

  void operator()() const {
    constexpr std::size_t lanes = sizeof(T) <= 8 ? 32 : 2;
    std::size_t index = global_id() * run;
    const std::size_t end = std::min(index + run, count);
    T total = index + lanes <= end ? fold_lanes(index, end, std::make_index_sequence<lanes>())
                                   : static_cast<T>(value_at(index++));
    for (; index < end; ++index)
      total = combine(total, static_cast<T>(value_at(index)));
    totals[global_id()] = totals.size() == 1 ? static_cast<T>(combine(initial, total)) : total;
  }
};

template <class T, class Combine, class ValueAt>
Array<T> reduce_once(std::size_t count, const T& initial, const Combine& combine, const ValueAt& value_at,
                     const Stream& stream) {
  using OnCpu = ReduceRuns<T, Combine, ValueAt>;
  using OnGpu = ReduceBlocks<T, Combine, ValueAt>;
  const Device device = stream.device();
  const unsigned block = algorithm_block(device);
  // As many as one block can add up in a step.
  const std::size_t most = std::min<std::size_t>(block * OnGpu::each, device.limit(Limit::grid_x));
  const std::size_t parts = device.is_cpu()
                                ? divide_up(count, OnCpu::run)
                                : std::clamp<std::size_t>(most, 1, divide_up(count, block * OnGpu::each));
  // The host reads the last one where it is.
  auto totals = Array<T>::uninitialized(parts, device, parts == 1 ? Memory::pinned : Memory::device);
  if (device.is_cpu())
    kiln::launch(threads(parts).on(stream).label("reduce"), OnCpu{count, initial, combine, value_at, totals});
  else
    kiln::launch(grid(parts, block).on(stream).label("reduce"),
                 OnGpu{count, initial, combine, value_at, totals});
  return totals;
}

template <class T> struct ElementAt {
  Span<const T> elements;
  const T& operator()(std::size_t index) const { return elements.data()[index]; }
};

} // namespace detail

/// Combines `initial` with `value_at(i)` for each `i` below `count`, and waits for the result. `combine` must
/// be associative and commutative. One device always takes the same order.
template <class T, class Combine, class ValueAt>
T transform_reduce(std::size_t count, T initial, const Combine& combine, const ValueAt& value_at,
                   const Stream& stream = Stream::current()) {
  if (count == 0)
    return initial;
  Array<T> totals = detail::reduce_once<T>(count, initial, combine, value_at, stream);
  while (totals.size() > 1)
    totals = detail::reduce_once<T>(totals.size(), initial, combine, detail::ElementAt<T>{totals}, stream);
  stream.synchronize();
  return *totals.data();
}

template <class Element, class T = Element, class Combine = Plus>
T reduce(Span<const Element> elements, T initial = {}, const Combine& combine = {},
         const Stream& stream = Stream::current()) {
  return kiln::transform_reduce(elements.size(), initial, combine, detail::ElementAt<Element>{elements},
                                stream);
}

} // namespace kiln

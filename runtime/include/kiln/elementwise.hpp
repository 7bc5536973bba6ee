#pragma once

#include <kiln/function.hpp>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

namespace kiln {
namespace detail {

inline void require_size(const char* algorithm, std::size_t given, std::size_t wanted) {
  if (given != wanted)
    throw Error(std::string("kiln::") + algorithm + " was given " + std::to_string(given) +
                " elements where it needs " + std::to_string(wanted));
}

constexpr std::size_t divide_up(std::size_t count, std::size_t by) { return (count + by - 1) / by; }

/// For the algorithms that use blocks: whole waves, and no more than the user allows.
inline unsigned algorithm_block(const Device& device) {
  return std::bit_floor(static_cast<unsigned>(
      std::min({256L, device.limit(Limit::block_threads), device.limit(Limit::block_x)})));
}

/// `out[i] = make(i)`. One element a thread would leave a GPU's memory waiting.
template <class T, class Make> struct Generate {
  static constexpr std::size_t each = sizeof(T) <= 8 ? 4 : 1;
  static constexpr std::size_t row = 256;

  Span<T> out;
  Make make;

  void operator()() const {
    if (target_is("cpu")) {
      out.data()[global_id()] = make(global_id());
      return;
    }
    const std::size_t first = (global_id() / row * row * each) + (global_id() % row);
    if (first + ((each - 1) * row) < out.size()) {
      store_all(first, std::make_index_sequence<each>());
      return;
    }
    for (std::size_t index = first; index < out.size(); index += row)
      out.data()[index] = make(index);
  }

  /// Reads all before it writes any, since the input may be the output.
  template <std::size_t... Index> void store_all(std::size_t first,
                                                 std::index_sequence<Index...> /*indices*/) const {
    const std::array<T, each> values{static_cast<T>(make(first + (Index * row)))...};
    ((out.data()[first + (Index * row)] = values[Index]), ...);
  }
};

template <class T, class Make> void generate(const char* algorithm, Span<T> out, const Make& make,
                                             const Stream& stream) {
  using Kernel = Generate<T, Make>;
  const std::size_t count =
      stream.device().is_cpu() ? out.size() : divide_up(out.size(), Kernel::row * Kernel::each) * Kernel::row;
  kiln::launch(threads(count).on(stream).label(algorithm), Kernel{out, make});
}

} // namespace detail

template <class T> void fill(Span<T> out, const std::type_identity_t<T>& value,
                             const Stream& stream = Stream::current()) {
  detail::generate("fill", out, [value](std::size_t /*index*/) { return value; }, stream);
}

/// `out[i] = function(in[i])`. The two may be the same.
template <class In, class Out, class Function> void transform(Span<const In> in, Span<Out> out,
                                                              const Function& function,
                                                              const Stream& stream = Stream::current()) {
  detail::require_size("transform", out.size(), in.size());
  detail::generate(
      "transform", out, [in, function](std::size_t index) { return function(in.data()[index]); }, stream);
}

/// `out[i] = function(a[i], b[i])`
template <class A, class B, class Out, class Function>
  requires(!std::is_same_v<Function, Stream>)
void transform(Span<const A> a, Span<const B> b, Span<Out> out, const Function& function,
               const Stream& stream = Stream::current()) {
  detail::require_size("transform", b.size(), a.size());
  detail::require_size("transform", out.size(), a.size());
  detail::generate(
      "transform", out,
      [a, b, function](std::size_t index) { return function(a.data()[index], b.data()[index]); }, stream);
}

/// Between views of the same extents, which must not overlap.
template <class T, unsigned Rank> void copy_strided(View<T, Rank> to,
                                                    std::type_identity_t<View<const T, Rank>> from,
                                                    const Stream& stream = Stream::current()) {
  for (unsigned dimension = 0; dimension < Rank; ++dimension)
    detail::require_size("copy_strided", to.extents[dimension], from.extents[dimension]);
  // Neighbouring threads should write neighbouring elements.
  std::array<unsigned, Rank> order{};
  for (unsigned dimension = 0; dimension < Rank; ++dimension)
    order[dimension] = dimension;
  std::ranges::sort(order, {}, [&](unsigned dimension) {
    return std::pair(to.extents[dimension] == 1, std::abs(to.strides[dimension]));
  });
  View<T, 3> out{.data = to.data, .extents = {1, 1, 1}};
  View<const T, 3> in{.data = from.data, .extents = {1, 1, 1}};
  for (unsigned axis = 0; const unsigned dimension : order) {
    out.extents[axis] = in.extents[axis] = to.extents[dimension];
    out.strides[axis] = to.strides[dimension];
    in.strides[axis++] = from.strides[dimension];
  }
  kiln::launch(threads(out.extents[0], out.extents[1], out.extents[2]).on(stream).label("copy_strided"),
               [out, in] {
                 out(global_id(0), global_id(1), global_id(2)) = in(global_id(0), global_id(1), global_id(2));
               });
}

} // namespace kiln

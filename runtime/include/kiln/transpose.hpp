#pragma once

#include <kiln/elementwise.hpp>

namespace kiln {
namespace detail {

/// Memory is written in pieces of this size, and has to read one that is written in part.
inline constexpr unsigned sector_bytes = 32;

/// Goes through shared memory, so that both its reads and its writes are of neighbouring elements. With a
/// `Margin` it reads that many more rows, and moves each row that it writes back to the start of a sector.
template <class T, unsigned Margin = 0> struct TransposeTiles {
  static constexpr unsigned side = sizeof(T) <= 4 ? 64 : 32;
  static constexpr unsigned margin = Margin;
  static constexpr unsigned block = 256;
  static constexpr unsigned rows_at_once = block / side;

  const T* in;
  T* out;
  std::size_t rows;
  std::size_t columns;
  /// The tile at the grid's corner: down, across, and through the batches. So neighbouring blocks write
  /// neighbouring memory.
  std::array<std::size_t, 3> corner;

  template <unsigned Count, class Action> static void for_each_row(Action action) {
#pragma clang loop unroll(full)
    for (unsigned row = 0; row < Count; row += rows_at_once)
      if (const unsigned y = row + (thread_id() / side); row + rows_at_once <= Count || y < Count)
        action(y);
  }

  void operator()() const {
    // The extra column spreads a column's elements over the banks.
    T* const tile = shared<T, std::size_t{side + margin} * (side + 1)>().data();
    const std::size_t left = (corner[1] + block_id(1)) * side;
    // For the first tiles it wraps around, and so the margin counts as outside.
    const std::size_t top = ((corner[0] + block_id(0)) * side) - margin;
    const std::size_t batch = (corner[2] + block_id(2)) * rows * columns;
    const auto width = static_cast<unsigned>(std::min<std::size_t>(columns - left, side));
    const bool is_whole = width == side && top < rows && rows - top >= side + margin;
    const unsigned x = thread_id() % side;

    const std::size_t source = batch + (top * columns) + left + x;
    const auto read = [&](unsigned y) { tile[(y * (side + 1)) + x] = in[source + (y * columns)]; };
    if (is_whole)
      for_each_row<side + margin>(read);
    else if (x < width)
      for_each_row<side + margin>([&](unsigned y) { top + y < rows ? read(y) : void(); });
    barrier();
    const auto write = [&](unsigned y, bool is_inside) {
      const std::size_t start = batch + ((left + y) * rows) + top;
      unsigned place = x;
      if constexpr (margin != 0)
        place += margin - (((reinterpret_cast<std::uintptr_t>(out) / sizeof(T)) + start) % margin);
      if (is_inside || (y < width && top + place < rows))
        out[start + place] = tile[(place * (side + 1)) + y];
    };
    if (is_whole)
      for_each_row<side>([&](unsigned y) { write(y, true); });
    else
      for_each_row<side>([&](unsigned y) { write(y, false); });
  }
};

template <class Tiles, class T> void transpose_tiles(const T* in, T* out, std::size_t batches,
                                                     std::size_t rows, std::size_t columns,
                                                     const Stream& stream) {
  const Device device = stream.device();
  const std::array<std::size_t, 3> tiles{divide_up(rows + Tiles::margin, Tiles::side),
                                         divide_up(columns, Tiles::side), batches};
  // HIP counts a grid's threads in 32 bits.
  const std::array<std::size_t, 3> most{std::min<std::size_t>(device.limit(Limit::grid_x), 1 << 23),
                                        static_cast<std::size_t>(device.limit(Limit::grid_y)),
                                        static_cast<std::size_t>(device.limit(Limit::grid_z))};
  for (std::size_t z = 0; z < tiles[2]; z += most[2])
    for (std::size_t y = 0; y < tiles[1]; y += most[1])
      for (std::size_t x = 0; x < tiles[0]; x += most[0])
        kiln::launch(grid({std::min(tiles[0] - x, most[0]), std::min(tiles[1] - y, most[1]),
                           std::min(tiles[2] - z, most[2])},
                          Tiles::block)
                         .on(stream)
                         .label("transpose"),
                     Tiles{in, out, rows, columns, {x, y, z}});
}

} // namespace detail

/// `in` is any number of matrices of `rows` by `columns`, one after another. The two must not overlap.
template <class T> void transpose(std::type_identity_t<Span<const T>> in, Span<T> out, std::size_t rows,
                                  std::size_t columns, const Stream& stream = Stream::current()) {
  detail::require_size("transpose", out.size(), in.size());
  if (in.empty())
    return;
  if (rows == 0 || columns == 0 || in.size() % rows != 0 || in.size() / rows % columns != 0)
    throw Error("kiln::transpose was given " + std::to_string(in.size()) +
                " elements, which make no whole number of matrices of " + std::to_string(rows) + " by " +
                std::to_string(columns));
  if (std::less<const T*>()(out.data(), in.end()) && std::less<const T*>()(in.data(), out.end()))
    throw Error("kiln::transpose cannot work in place");
  const std::size_t batches = in.size() / rows / columns;
  // A large element is a wide access in itself, and a narrow matrix would leave most of a tile empty.
  using Tiles = detail::TransposeTiles<T>;
  if constexpr (sizeof(T) <= 16)
    if (const Device device = stream.device(); std::min(rows, columns) >= Tiles::side / 4 &&
                                               detail::algorithm_block(device) == Tiles::block &&
                                               device.limit(Limit::shared_bytes) >= 32 << 10) {
      constexpr unsigned margin =
          sizeof(T) % 4 == 0 && detail::sector_bytes % sizeof(T) == 0 ? detail::sector_bytes / sizeof(T) : 0;
      if ((reinterpret_cast<std::uintptr_t>(out.data()) | (rows * sizeof(T))) % detail::sector_bytes == 0)
        detail::transpose_tiles<Tiles>(in.data(), out.data(), batches, rows, columns, stream);
      else
        detail::transpose_tiles<detail::TransposeTiles<T, margin>>(in.data(), out.data(), batches, rows,
                                                                   columns, stream);
      return;
    }
  kiln::copy_strided(view(out, batches, columns, rows), view(in, batches, rows, columns).transposed(1, 2),
                     stream);
}

} // namespace kiln

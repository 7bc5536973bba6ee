#pragma once

#include <kiln/device.hpp>

/// c (m by n) = a (m by k) times b (k by n). Launch with blocks of Tile by Tile threads that cover c.
template <unsigned Tile> struct TiledProduct {
  template <class T>
  void operator()(kiln::Span<const T> a, kiln::Span<const T> b, kiln::Span<T> c, kiln::size_t m,
                  kiln::size_t k, kiln::size_t n) const {
    using Row = T[Tile]; // NOLINT(modernize-avoid-c-arrays): <array> would be most of the compile
    const auto a_tile = kiln::shared<Row, Tile>();
    const auto b_tile = kiln::shared<Row, Tile>();
    const unsigned x = kiln::thread_id(0);
    const unsigned y = kiln::thread_id(1);
    const auto column = kiln::global_id(0);
    const auto row = kiln::global_id(1);

    T sum = 0;
    for (kiln::size_t start = 0; start < k; start += Tile) {
      a_tile[y][x] = row < m && start + x < k ? a[(row * k) + start + x] : 0;
      b_tile[y][x] = start + y < k && column < n ? b[((start + y) * n) + column] : 0;
      kiln::barrier();
      for (unsigned i = 0; i < Tile; ++i)
        sum += a_tile[y][i] * b_tile[i][x];
      kiln::barrier();
    }
    if (row < m && column < n)
      c[(row * n) + column] = sum;
  }
};

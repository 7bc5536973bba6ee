#pragma once

#include <kiln/device.hpp>

#include <array>

/// c = a * b for a of 16 x 16 and b of 16 x 8, all by rows. Launch with one block of 32 threads.
struct TensorCoreProduct {
  void operator()(kiln::Span<const kiln::half> a, kiln::Span<const kiln::half> b, kiln::Span<float> c) const {
    // Each lane holds pairs of neighbours, in the places that PTX's m16n8k16 fixes.
    const unsigned row = kiln::thread_id() / 4;
    const unsigned column = kiln::thread_id() % 4 * 2;
    std::array<float, 4> sums{};

    if (kiln::target_is("sm_80+")) {
      const auto of_a = [&](unsigned y, unsigned x) {
        return std::array{a[(y * 16) + x], a[(y * 16) + x + 1]};
      };
      const auto of_b = [&](unsigned y, unsigned x) {
        return std::array{b[(y * 8) + x], b[((y + 1) * 8) + x]};
      };
      sums = kiln::intrinsic<std::array<float, 4>>(
          "llvm.nvvm.mma.m16n8k16.row.col.f32.f32", of_a(row, column), of_a(row + 8, column),
          of_a(row, column + 8), of_a(row + 8, column + 8), of_b(column, row), of_b(column + 8, row), 0.F,
          0.F, 0.F, 0.F);
    } else {
      for (unsigned i = 0; i < 4; ++i)
        for (unsigned k = 0; k < 16; ++k)
          sums[i] += static_cast<float>(a[((row + (i / 2 * 8)) * 16) + k]) *
                     static_cast<float>(b[(k * 8) + column + (i % 2)]);
    }

    for (unsigned i = 0; i < 4; ++i)
      c[((row + (i / 2 * 8)) * 8) + column + (i % 2)] = sums[i];
  }
};

#pragma once

#include <kiln/device.hpp>

/// Adds all of `values` to `total[0]`. Launch with any number of blocks, each of a power of two threads
/// with shared memory for one T a thread.
struct BlockSum {
  template <class T> void operator()(kiln::Span<const T> values, kiln::Span<T> total) const {
    const auto partial = kiln::dynamic_shared<T>();
    const unsigned thread = kiln::thread_id();

    T sum = 0;
    const auto stride = kiln::size_t{kiln::grid_size()} * kiln::block_size();
    for (auto i = kiln::global_id(); i < values.size(); i += stride)
      sum += values[i];
    partial[thread] = sum;

    for (unsigned half = kiln::block_size() / 2; half > 0; half /= 2) {
      kiln::barrier();
      if (thread < half)
        partial[thread] += partial[thread + half];
    }
    if (thread == 0)
      kiln::atomic_add(&total[0], partial[0]);
  }
};

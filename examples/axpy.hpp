#pragma once

#include <kiln/device.hpp>

struct Axpy {
  template <class T> void operator()(T a, kiln::Span<const T> x, kiln::Span<T> y) const {
    const auto i = kiln::global_id();
    y[i] += a * x[i];
  }
};

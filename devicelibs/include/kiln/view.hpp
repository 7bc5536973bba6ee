#pragma once

#include <kiln/span.hpp>

namespace kiln {

/// Elements in one to three dimensions with any strides. Each index is checked against its extent.
template <class T, unsigned Rank> struct View {
  static_assert(Rank >= 1 && Rank <= 3, "a kiln::View has one to three dimensions");

  // NOLINTBEGIN(modernize-avoid-c-arrays): <array> would slow every compile
  T* data = nullptr;
  size_t extents[Rank] = {};
  /// In elements.
  long strides[Rank] = {};
  // NOLINTEND(modernize-avoid-c-arrays)

  template <class... Indices> KILN_INLINE T& operator()(Indices... indices) const {
    static_assert(sizeof...(indices) == Rank, "a kiln::View takes one index for each dimension");
    unsigned dimension = 0;
    long offset = 0;
    ((offset += step(dimension++, static_cast<size_t>(indices))), ...);
    return data[offset];
  }

  [[nodiscard]] KILN_INLINE size_t size() const {
    size_t count = 1;
    for (const size_t extent : extents)
      count *= extent;
    return count;
  }

  /// `count` indices of one dimension, from `first` and `every` apart, which may be negative.
  [[nodiscard]] KILN_INLINE View slice(unsigned dimension, size_t first, size_t count, long every = 1) const {
    View part = *this;
    Span<size_t>(part.extents, Rank)[dimension] = count;
    part.strides[dimension] *= every;
    if (size_t distance = 0; count != 0) {
      const bool overflows = __builtin_mul_overflow(count - 1, every < 0 ? -every : every, &distance) ||
                             distance >= extents[dimension];
      part.data += step(dimension, first);
      if (const size_t last = every < 0 ? first - distance : first + distance;
          overflows || last >= extents[dimension])
        kiln_index_error(last, extents[dimension]);
    }
    return part;
  }

  /// With two dimensions exchanged.
  [[nodiscard]] KILN_INLINE View transposed(unsigned a = 0, unsigned b = Rank - 1) const {
    View other = *this;
    if (a >= Rank || b >= Rank)
      kiln_index_error(a > b ? a : b, Rank);
    other.extents[a] = extents[b];
    other.extents[b] = extents[a];
    other.strides[a] = strides[b];
    other.strides[b] = strides[a];
    return other;
  }

  KILN_INLINE operator View<const T, Rank>() const
    requires(!__is_same(T, const T))
  {
    return __builtin_bit_cast(View<const T, Rank>, *this);
  }

private:
  [[nodiscard]] KILN_INLINE long step(unsigned dimension, size_t index) const {
    if (index >= extents[dimension])
      kiln_index_error(index, extents[dimension]);
    return static_cast<long>(index) * strides[dimension];
  }
};

/// The start of `elements` with these extents, the last of which varies fastest.
template <class T, class... Extents> KILN_INLINE View<T, sizeof...(Extents)> view(Span<T> elements,
                                                                                  Extents... extents) {
  View<T, sizeof...(Extents)> result{.data = elements.data(), .extents = {static_cast<size_t>(extents)...}};
  size_t count = 1;
  for (unsigned dimension = sizeof...(Extents); dimension-- > 0;) {
    result.strides[dimension] = static_cast<long>(count);
    if (__builtin_mul_overflow(count, result.extents[dimension], &count))
      count = ~size_t{};
  }
  if (count > elements.size())
    kiln_index_error(count - 1, elements.size());
  return result;
}

} // namespace kiln

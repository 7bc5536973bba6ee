#pragma once

#include <kiln/primitives.hpp>

namespace kiln {

/// A view of contiguous elements whose indexing is checked.
template <class T> class Span;

template <class T> class Span<const T> {
public:
  using element_type = const T;

  Span() = default;
  KILN_INLINE constexpr Span(const T* data, size_t size) : data_(data), size_(size) {}

  KILN_INLINE constexpr const T& operator[](size_t index) const {
    if (index >= size_)
      kiln_index_error(index, size_);
    return data_[index];
  }

  [[nodiscard]] KILN_INLINE constexpr const T* data() const { return data_; }
  [[nodiscard]] KILN_INLINE constexpr size_t size() const { return size_; }
  [[nodiscard]] KILN_INLINE constexpr bool empty() const { return size_ == 0; }
  [[nodiscard]] KILN_INLINE constexpr const T* begin() const { return data_; }
  [[nodiscard]] KILN_INLINE constexpr const T* end() const { return data_ + size_; }

  [[nodiscard]] KILN_INLINE constexpr Span subspan(size_t offset, size_t count) const {
    if (offset > size_ || count > size_ - offset)
      kiln_index_error(offset > size_ ? offset : offset + count - 1, size_);
    return {data_ + offset, count};
  }

private:
  const T* data_ = nullptr;
  size_t size_ = 0;
};

/// Derives from the read-only view, so that it deduces as `Span<const T>`.
template <class T> class Span : public Span<const T> {
  using ReadOnly = Span<const T>;

public:
  using element_type = T;

  Span() = default;
  KILN_INLINE constexpr Span(T* data, size_t size) : ReadOnly(data, size) {}

  KILN_INLINE constexpr T& operator[](size_t index) const {
    return const_cast<T&>(ReadOnly::operator[](index));
  }

  [[nodiscard]] KILN_INLINE constexpr T* data() const { return const_cast<T*>(ReadOnly::data()); }
  [[nodiscard]] KILN_INLINE constexpr T* begin() const { return data(); }
  [[nodiscard]] KILN_INLINE constexpr T* end() const { return data() + this->size(); }

  [[nodiscard]] KILN_INLINE constexpr Span subspan(size_t offset, size_t count) const {
    return {const_cast<T*>(ReadOnly::subspan(offset, count).data()), count};
  }
};

} // namespace kiln

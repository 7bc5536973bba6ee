#pragma once

#include <kiln/error.hpp>
#include <kiln/memory.hpp>
#include <kiln/span.hpp>
#include <kiln/stream.hpp>

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

// Kernels can copy an Array too. There these do nothing.
extern "C" {
void kiln_retain(void* allocation);
void kiln_release(void* allocation);
}

namespace kiln {
namespace detail {

class Allocation;

/// Null for no elements. Otherwise the caller holds the one reference.
Allocation* allocate(const Device& device, std::size_t count, std::size_t element_size, std::size_t alignment,
                     Memory memory);
/// `owner` is released once queued kernels are done with the memory.
Allocation* adopt(const Device& device, void* address, std::size_t bytes, std::shared_ptr<const void> owner);
void* address_of(const Allocation* allocation);
Device device_of(const Allocation* allocation);
Memory memory_of(const Allocation* allocation);
void fill_with_zeros(const Allocation* allocation);
void copy_into(const Allocation* allocation, const void* source);
/// Each waits for the kernels that may use `allocation`, and throws if one has failed.
void read(const Allocation* allocation, std::size_t offset, std::size_t bytes, void* destination);
void write(const Allocation* allocation, std::size_t offset, std::size_t bytes, const void* source);
void copy(const Allocation* destination, const Allocation* source);

template <class Range> using ElementOf =
    std::remove_cvref_t<decltype(*std::data(std::declval<const Range&>()))>;

template <class Range, class T>
concept ContiguousRangeOf =
    std::same_as<ElementOf<Range>, T> && requires(const Range& range) { std::size(range); };

} // namespace detail

template <class Signature> class HostFunction;

/// A shared handle to a device's memory. Copies refer to the same elements, and `const` does not protect
/// them.
template <class T> class Array : public Span<T> {
  static_assert(!std::is_const_v<T> && std::is_trivially_destructible_v<T> && !std::is_polymorphic_v<T>,
                "the elements of a kiln::Array must be copyable as bytes, and not const");

public:
  Array() = default;

  /// `count` elements whose bytes are zero.
  explicit Array(std::size_t count, std::optional<Memory> memory = {})
      : Array(uninitialized(count, Device::current(), memory)) {
    detail::fill_with_zeros(allocation_);
  }

  template <detail::ContiguousRangeOf<T> Range>
    requires(!std::derived_from<Range, Span<const T>>)
  explicit Array(const Range& elements, std::optional<Memory> memory = {})
      : Array(uninitialized(std::size(elements), Device::current(), memory)) {
    detail::copy_into(allocation_, static_cast<const void*>(std::data(elements)));
  }

  Array(std::initializer_list<T> elements) : Array(uninitialized(elements.size())) {
    detail::copy_into(allocation_, static_cast<const void*>(elements.begin()));
  }

  /// Kiln's streams are ordered after the memory's last user. Other streams must follow `Stream::current()`.
  static Array uninitialized(std::size_t count, const Device& device = Device::current(),
                             std::optional<Memory> memory = {}) {
    return Array(Adopted{
        detail::allocate(device, count, sizeof(T), alignof(T), memory.value_or(device.default_memory())),
        count});
  }

  /// The application's own memory. `owner` is kept until the Array is gone and its kernels have run.
  static Array adopt(T* data, std::size_t count, const Device& device = Device::current(),
                     std::shared_ptr<const void> owner = {}) {
    return Array(
        Adopted{detail::adopt(device, static_cast<void*>(data), count * sizeof(T), std::move(owner)), count});
  }

  Array(const Array& other) noexcept : Span<T>(other), allocation_(other.allocation_) {
    kiln_retain(allocation_);
  }
  Array(Array&& other) noexcept { swap(other); }
  Array& operator=(Array other) noexcept {
    swap(other);
    return *this;
  }
  ~Array() { kiln_release(allocation_); }

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): only kernels may touch the elements
  KILN_INLINE T& operator[](std::size_t index) const { return in_kernel()[index]; }
  [[nodiscard]] KILN_INLINE T* begin() const { return in_kernel().begin(); }
  [[nodiscard]] KILN_INLINE T* end() const { return in_kernel().end(); }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

  [[nodiscard]] KILN_INLINE Span<T> span() const { return {this->data(), this->size()}; }

  /// The current device for an empty Array, which belongs to none.
  [[nodiscard]] Device device() const { return detail::device_of(allocation_); }

  [[nodiscard]] Memory memory() const { return detail::memory_of(allocation_); }

  /// A copy on the same device, in the same kind of memory. Waits and throws as `to_vector` does.
  [[nodiscard]] Array clone() const {
    Array copy = uninitialized(this->size(), device(), memory());
    detail::copy(copy.allocation_, allocation_);
    return copy;
  }

  /// Waits for the device, and throws `KernelError` if a kernel failed.
  [[nodiscard]] std::vector<T> to_vector() const {
    // A vector of bool packs its bits.
    std::vector<std::conditional_t<std::is_same_v<T, bool>, char, T>> elements(this->size());
    detail::read(allocation_, 0, this->size() * sizeof(T), static_cast<void*>(elements.data()));
    if constexpr (std::is_same_v<T, bool>)
      return {elements.begin(), elements.end()};
    else
      return elements;
  }

  /// One element. Each waits and throws as `to_vector` does.
  [[nodiscard]] auto get(std::size_t index) const {
    T value{};
    detail::read(allocation_, offset_of(index), sizeof value, static_cast<void*>(std::addressof(value)));
    return value;
  }
  void set(std::size_t index, const T& value) const {
    detail::write(allocation_, offset_of(index), sizeof value,
                  static_cast<const void*>(std::addressof(value)));
  }

private:
  template <class> friend class HostFunction;

  struct Adopted {
    detail::Allocation* allocation;
    std::size_t count;
  };

  explicit Array(Adopted memory)
      : Span<T>(static_cast<T*>(detail::address_of(memory.allocation)), memory.count),
        allocation_(memory.allocation) {}

  [[nodiscard]] std::size_t offset_of(std::size_t index) const {
    if (index >= this->size())
      throw Error("index " + std::to_string(index) + " is out of range for size " +
                  std::to_string(this->size()));
    return index * sizeof(T);
  }

  void swap(Array& other) noexcept {
    std::swap<Span<T>>(*this, other);
    std::swap(allocation_, other.allocation_);
  }

  [[nodiscard]] KILN_INLINE Span<T> in_kernel() const {
    kiln_element_access();
    return span();
  }

  /// A launch finds this right after the Span.
  detail::Allocation* allocation_ = nullptr;
};

template <class Range> Array(const Range&, Memory = Memory::device) -> Array<detail::ElementOf<Range>>;

/// Untyped memory. A `Kernel` takes one for a Span of any type whose size divides its own.
class Buffer : public Array<std::byte> {
public:
  using Array::Array;
  Buffer(Array bytes) : Array(std::move(bytes)) {}
};

} // namespace kiln

#pragma once

#include <kiln/primitives.hpp>

extern "C" {
void kiln_set_global(const void* global, const void* value, kiln::size_t bytes);
void kiln_get_global(const void* global, void* value, kiln::size_t bytes);
}

namespace kiln {

/// A variable in device memory, to declare at namespace scope. Each device has its own, which all kernels
/// share.
template <class T> class Global {
  static_assert(__is_trivially_copyable(T), "a kiln::Global must be copyable as bytes");
  static_assert(alignof(T) <= 256, "a kiln::Global can be aligned to at most 256 bytes");

public:
  constexpr Global() noexcept = default;
  constexpr Global(const T& initial) noexcept : value_(initial) {}
  Global(const Global&) = delete;
  Global& operator=(const Global&) = delete;
  ~Global() = default;

  // For kernels.
  KILN_INLINE T& operator*() const {
    kiln_element_access();
    return value_;
  }
  KILN_INLINE T* operator->() const { return &**this; }

  // For the host. Each waits for the current device, and throws `KernelError` if a kernel has failed.
  void set(const T& value) const { kiln_set_global(this, static_cast<const void*>(&value), sizeof value); }
  [[nodiscard]] auto get() const {
    T value = value_;
    kiln_get_global(this, static_cast<void*>(&value), sizeof value);
    return value;
  }

private:
  /// On the host, this stays the initial value.
  mutable T value_{};
};

} // namespace kiln

#pragma once

#include <kiln/arg.hpp>
#include <kiln/resources.hpp>
#include <kiln/shape.hpp>
#include <kiln/signature.hpp>
#include <kiln/stage.hpp>

#include <array>
#include <bit>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {
namespace detail {
struct Access;
struct BoundKernel;
} // namespace detail

/// A build of a kernel for the launches of which some facts hold.
struct Variant {
  std::string description;
  std::string image;
  std::optional<Resources> resources;
  /// How many of the kernel's threads each of the hardware's runs.
  unsigned ids_per_thread = 1;
  std::size_t launches = 0;
  /// It keeps more in memory than the general kernel does, and is not used.
  bool is_rejected = false;
};

/// A compiled kernel, with a copy of its functor. `kiln::function` makes one. Any thread may launch it.
class Kernel {
public:
  // Declared so that a move copies, and leaves no empty handle behind.
  Kernel(const Kernel&) = default;
  Kernel& operator=(const Kernel&) = default;
  ~Kernel() = default;

  /// Throws `Error` unless the arguments match `signature()` in kind, size and alignment.
  template <class... Args> void operator()(const Shape& shape, const Args&... args) const {
    launch_views(shape, std::array<detail::ArgumentView, sizeof...(Args)>{detail::view_of(args)...});
  }

  /// The same, with arguments that are chosen at run time.
  void launch(const Shape& shape, std::span<const Arg> args) const;
  void launch(const Shape& shape, std::initializer_list<Arg> args) const { launch(shape, std::span(args)); }

  [[nodiscard]] const Signature& signature() const;
  [[nodiscard]] const std::string& name() const;
  /// The kernel's name in `image()`.
  [[nodiscard]] const std::string& symbol() const;
  [[nodiscard]] std::string target() const;
  /// PTX for NVIDIA, a code object for AMD, and a shared object for the CPU.
  [[nodiscard]] const std::string& image() const;
  /// Compiles the kernel again, and returns its code after each stage.
  [[nodiscard]] std::vector<Stage> stages() const;
  /// The same kernel with an edited copy of `image()`, or a cubin of one, from a file.
  [[nodiscard]] Kernel with_image(const std::string& path) const;

  [[nodiscard]] Services uses() const;
  /// Empty for the CPU, and for NVIDIA without a device.
  [[nodiscard]] std::optional<Resources> resources() const;

  /// Those that are loaded. `kiln::launch` of the same functor and types shares them.
  [[nodiscard]] std::vector<Variant> variants() const;

  /// The `kiln::Global` that the kernel knows by this qualified name, as `Global::set` and `get` would.
  /// Throws `Error` if the kernel uses none of that name and size.
  template <class T> void set(std::string_view global, const T& value) const {
    static_assert(std::is_trivially_copyable_v<T>);
    write_global(global, static_cast<const void*>(std::addressof(value)), sizeof value);
  }
  template <class T> [[nodiscard]] T get(std::string_view global) const {
    std::array<std::byte, sizeof(T)> bytes{};
    read_global(global, bytes.data(), bytes.size());
    return std::bit_cast<T>(bytes);
  }

  /// Its memory on the device, for `kiln::copy`. It lasts as long as this kernel.
  [[nodiscard]] Span<std::byte> global(std::string_view name) const;

  /// Whether the call that returned this found it compiled already: in memory, on disk or in a bundle.
  [[nodiscard]] bool cache_hit() const { return cache_hit_; }
  /// How long the kernel took to compile or find, and to load, whenever that was.
  [[nodiscard]] double compile_milliseconds() const;

private:
  friend detail::Access;
  Kernel(std::shared_ptr<const detail::BoundKernel> bound, bool cache_hit)
      : bound_(std::move(bound)), cache_hit_(cache_hit) {}

  void launch_views(const Shape& shape, std::span<const detail::ArgumentView> args) const;
  void write_global(std::string_view name, const void* value, std::size_t bytes) const;
  void read_global(std::string_view name, void* value, std::size_t bytes) const;

  std::shared_ptr<const detail::BoundKernel> bound_;
  bool cache_hit_;
};

} // namespace kiln

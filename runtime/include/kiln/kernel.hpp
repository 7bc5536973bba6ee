#pragma once

#include <kiln/arg.hpp>
#include <kiln/shape.hpp>
#include <kiln/signature.hpp>

#include <array>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>

namespace kiln {
namespace detail {
struct CompiledKernel;
} // namespace detail

/// A compiled kernel, with a copy of its functor. `kiln::function` makes one. Any thread may launch it.
class Kernel {
public:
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

  /// Whether the call that returned this found it compiled already.
  [[nodiscard]] bool cache_hit() const { return cache_hit_; }
  /// How long the kernel took to compile and load, whenever that was.
  [[nodiscard]] double compile_milliseconds() const;

private:
  friend detail::Access;
  Kernel(const detail::CompiledKernel& compiled, std::shared_ptr<const void> functor, bool cache_hit)
      : compiled_(&compiled), functor_(std::move(functor)), cache_hit_(cache_hit) {}

  void launch_views(const Shape& shape, std::span<const detail::ArgumentView> args) const;

  const detail::CompiledKernel* compiled_;
  std::shared_ptr<const void> functor_;
  bool cache_hit_;
};

} // namespace kiln

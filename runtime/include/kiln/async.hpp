// `kiln::function` on another thread. Several compile at once, on as many cores.
#pragma once

#include <kiln/function.hpp>

#include <future>

namespace kiln {
namespace detail {
/// Runs `compile` with this thread's current device.
std::future<Kernel> on_another_thread(std::function<Kernel()> compile);
} // namespace detail

template <class Functor, class... Args, class File = detail::FileOf<Functor>>
std::future<Kernel> function_async(Functor functor, Types<Args...> /*types*/, const Options& options = {}) {
  const void* captured = detail::capture<File, Args...>(functor);
  return detail::on_another_thread(
      [captured, options, copy = std::make_shared<const Functor>(std::move(functor))] {
        return detail::compile(detail::Vendor::any, captured, copy, options);
      });
}

inline std::future<Kernel> function_async(const Source& source, std::string name, const TypeNames& types = {},
                                          const Options& options = {}) {
  return detail::on_another_thread(
      [source, name = std::move(name), types, options] { return function(source, name, types, options); });
}

} // namespace kiln

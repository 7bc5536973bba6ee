// From a function and types to a kernel.
#pragma once

#include <kiln/device.hpp>
#include <kiln/kernel.hpp>
#include <kiln/options.hpp>
#include <kiln/source.hpp>

#include <array>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace kiln {

template <class... Args> struct Types {};
template <class... Args> inline constexpr Types<Args...> types{};

/// The types of a kernel's parameters, as run-time source would spell them.
struct TypeNames {
  TypeNames() = default;
  TypeNames(std::initializer_list<std::string_view> list) : names(list.begin(), list.end()) {}
  TypeNames(std::vector<std::string> list) : names(std::move(list)) {}
  template <class... Args> TypeNames(Types<Args...> /*types*/)
      : TypeNames({type_name<detail::ArrivesAs<Args>>()...}) {}

  std::vector<std::string> names;
};

/// A function for other device code to call.
struct DeviceFunction {
  std::string symbol;
  std::string target;
  /// PTX for NVIDIA, and a relocatable object for AMD.
  std::string code;
};

namespace detail {

enum class Vendor : unsigned char { any, nvidia, amd };

Kernel compile(Vendor vendor, const void* captured, std::shared_ptr<const void> functor,
               const Options& options);
Kernel compile(Vendor vendor, const Source& source, std::string_view name, const TypeNames& types,
               const Options& options);
DeviceFunction compile_device_function(const void* captured, const Options& options);
void launch(const Shape& shape, const void* captured, const void* functor,
            std::span<const ArgumentView> args);

using AnyFunction = void (*)();

template <class> inline constexpr bool built_by_kiln =
#ifdef __KILN__
    true;
#else
    false;
#endif

/// kiln-c++ rewrites this to return the kernel's `EmbeddedUnit`.
template <class Functor, class... Args> void* captured_kernel(AnyFunction /*function*/) {
  static_assert(built_by_kiln<Functor>,
                "this file launches a functor or lambda, so kiln-c++ must compile it: "
                "in CMake, list it in kiln_add_kernels(<target> SOURCES ...)");
  static_cast<void>(&kernel_entry<Functor, Args...>);
  return nullptr;
}

/// The functor for a kernel that is a function. kiln-c++ puts that function in the placeholder's place.
template <class File, class Result, class... Parameters> struct FunctionCaller {
  // NOLINTNEXTLINE(performance-unnecessary-value-param): the signature must be the function's own
  static Result kiln_placeholder(Parameters... /*parameters*/) { __builtin_unreachable(); }
  template <class... Args> Result operator()(const Args&... args) const { return kiln_placeholder(args...); }
};

// NOLINTNEXTLINE(misc-anonymous-namespace-in-header): each file knows only the functions that it defines
namespace {
/// Makes every instance for a function private to its file, so that the linker cannot merge two.
struct ThisFile {};
} // namespace

template <class Functor>
using FileOf = std::conditional_t<std::is_function_v<std::remove_pointer_t<Functor>>, ThisFile, void>;

template <class File, class Result, class... Parameters>
FunctionCaller<File, Result, Parameters...> caller_of(Result (* /*function*/)(Parameters...)) {
  return {};
}

template <class File, class... Args, class Functor> const void*
capture([[maybe_unused]] const Functor& functor) {
  if constexpr (std::is_void_v<File>)
    return captured_kernel<Functor, ArrivesAs<Args>...>(nullptr);
  else
    return captured_kernel<decltype(caller_of<File>(functor)), ArrivesAs<Args>...>(
        reinterpret_cast<AnyFunction>(functor));
}

/// `kiln::function` and its two forms that are pinned to a vendor.
template <Vendor Pinned> struct Compiler {
  template <class Functor, class... Args, class File = FileOf<Functor>>
  Kernel operator()(Functor functor, Types<Args...> /*types*/, const Options& options = {}) const {
    const void* captured = capture<File, Args...>(functor);
    return compile(Pinned, captured, std::make_shared<const Functor>(std::move(functor)), options);
  }

  /// `name` is a functor's type, a function, a function template or a lambda's variable.
  Kernel operator()(const Source& source, std::string_view name, const TypeNames& types = {},
                    const Options& options = {}) const {
    return compile(Pinned, source, name, types, options);
  }
};

} // namespace detail

/// `function(functor, types<...>, options)` or `function(source, name, type_names, options)` returns the
/// kernel for the current device, compiling it unless the cache has it.
inline constexpr detail::Compiler<detail::Vendor::any> function;
/// The same for the current device if it is the vendor's, and else for the vendor's first.
inline constexpr detail::Compiler<detail::Vendor::nvidia> cufunction;
inline constexpr detail::Compiler<detail::Vendor::amd> hipfunction;

/// Compiles a function that may return a value, and not a kernel, for `options.target` or the current device.
template <class Functor, class... Args, class File = detail::FileOf<Functor>>
DeviceFunction device_function(Functor functor, Types<Args...> /*types*/, const Options& options = {}) {
  using Slot = detail::SlotFor<Functor, detail::ArrivesAs<Args>...>;
  return detail::compile_device_function(detail::capture<File, Slot, Args...>(functor), options);
}
DeviceFunction device_function(const Source& source, std::string_view name, const TypeNames& types = {},
                               const Options& options = {});

/// Compiles `functor` for the types of `args`, unless the cache has it, and launches it.
template <class Functor, class... Args, class File = detail::FileOf<Functor>>
void launch(const Shape& shape, const Functor& functor, const Args&... args) {
  const void* bytes = nullptr;
  if constexpr (std::is_void_v<File>)
    bytes = std::addressof(functor);
  const void* captured = detail::capture<File, Args...>(functor);
  detail::launch(shape, captured, bytes,
                 std::array<detail::ArgumentView, sizeof...(Args)>{detail::view_of(args)...});
}

} // namespace kiln

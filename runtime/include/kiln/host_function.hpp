#pragma once

#include <kiln/array.hpp>
#include <kiln/hostcall.hpp>

#include <array>
#include <bit>
#include <cstring>
#include <functional>
#include <tuple>

namespace kiln {
namespace detail {

struct HostHandler {
  std::size_t request_bytes = 0;
  std::size_t reply_bytes = 0;
  /// Reads the request from the bytes, and writes the reply over it.
  std::function<void(std::byte*)> call;
};

/// Kernels name `handler` by the address of `token`, for as long as that lives.
void attach(Allocation* token, HostHandler handler);

template <class T> T take(std::byte*& next) {
  std::array<std::byte, sizeof(T)> bytes{};
  std::memcpy(bytes.data(), std::exchange(next, next + sizeof(T)), sizeof(T));
  return std::bit_cast<T>(bytes);
}

} // namespace detail

/// A shared handle to a host function that kernels can call. Captured, it is called as it is; as an
/// argument it arrives as a `Hostcall`. It runs on a thread of Kiln's, one call at a time for each stream,
/// and must not use the device. If it throws, the kernel fails with its message.
template <class Result, class... Args> class HostFunction<Result(Args...)> {
  using Call = Hostcall<Result(Args...)>;

public:
  explicit HostFunction(std::function<Result(Args...)> function, const Device& device = Device::current())
      : token_(Array<std::byte>::uninitialized(1, device)) {
    detail::HostHandler handler{.request_bytes = Call::request_bytes, .reply_bytes = 0, .call = {}};
    if constexpr (!std::is_void_v<Result>)
      handler.reply_bytes = sizeof(Result);
    handler.call = [function = std::move(function)](std::byte* bytes) {
      [[maybe_unused]] std::byte* next = bytes;
      const std::tuple<Args...> arguments{detail::take<Args>(next)...};
      if constexpr (std::is_void_v<Result>) {
        std::apply(function, arguments);
      } else {
        const Result result = std::apply(function, arguments);
        std::memcpy(bytes, static_cast<const void*>(&result), sizeof result);
      }
    };
    detail::attach(token_.allocation_, std::move(handler));
  }

  KILN_INLINE operator Call() const { return Call(token_.data()); }
  KILN_INLINE Result operator()(Args... args) const { return Call(token_.data())(args...); }

private:
  /// As an Array, it keeps the function alive until the kernels that use it have run.
  Array<std::byte> token_;
};

} // namespace kiln

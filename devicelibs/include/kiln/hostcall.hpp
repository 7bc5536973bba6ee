#pragma once

#include <kiln/primitives.hpp>

// NOLINTBEGIN(modernize-avoid-c-arrays): <array> would slow every compile
namespace kiln {

/// The most that a hostcall's arguments or its result may take, and a printf's format and arguments.
inline constexpr size_t max_message_bytes = 4000;

/// What a kernel receives for a `kiln::HostFunction`. A call waits for the host's answer.
template <class Signature> class Hostcall;

template <class Result, class... Args> class Hostcall<Result(Args...)> {
public:
  static constexpr size_t request_bytes = (sizeof(Args) + ... + 0);
  static_assert((__is_trivially_copyable(Args) && ...) &&
                    (__is_same(Result, void) || __is_trivially_copyable(Result)),
                "a hostcall takes and returns values that can be copied as bytes, and no references");
  static_assert(request_bytes <= max_message_bytes, "a hostcall's arguments are too large");

  KILN_INLINE explicit Hostcall(const void* token) : token_(token) {}

  KILN_INLINE Result operator()(Args... args) const {
    char request[request_bytes + 1];
    [[maybe_unused]] char* next = request;
    ((__builtin_memcpy(next, static_cast<const void*>(&args), sizeof args), next += sizeof args), ...);
    if constexpr (__is_same(Result, void)) {
      kiln_hostcall(token_, request, request_bytes, nullptr, 0);
    } else {
      static_assert(sizeof(Result) <= max_message_bytes, "a hostcall's result is too large");
      char reply[sizeof(Result)];
      kiln_hostcall(token_, request, request_bytes, reply, sizeof reply);
      return __builtin_bit_cast(Result, reply);
    }
  }

private:
  // The layout of the Span that a HostFunction starts with.
  const void* token_;
  [[maybe_unused]] size_t size_ = 0;
};

} // namespace kiln
// NOLINTEND(modernize-avoid-c-arrays)

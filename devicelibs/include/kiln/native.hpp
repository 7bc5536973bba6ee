// The way to one target's own instructions. Every string here must be a constant.
#pragma once

#include <kiln/primitives.hpp>

// NOLINTBEGIN(modernize-avoid-c-arrays): <array> would slow every compile
namespace kiln {

/// Takes `cpu`, `gpu`, `nvidia`, `amd`, `opencl`, a chip such as `gfx90a` or `sm_90`, or `sm_80+` for that
/// and later. It folds before the kernel is checked, so the branch not taken need not suit the target. False
/// on the host.
KILN_INLINE bool target_is(const char* name) { return kiln_target_is(name); }

namespace detail {

template <class Result, class... Operands>
KILN_INLINE Result native(const char* text, const char* constraints, const Operands&... operands) {
  static_assert((__is_trivially_copyable(Operands) && ...), "an operand must be copyable as bytes");
  if constexpr (__is_same(Result, void)) {
    kiln_native(text, constraints, nullptr, 0, &operands..., sizeof operands...);
  } else {
    char result[sizeof(Result)];
    kiln_native(text, constraints, result, sizeof result, &operands..., sizeof operands...);
    return __builtin_bit_cast(Result, result);
  }
}

} // namespace detail

/// Calls an LLVM intrinsic by its full name. Each operand, and `Result`, has the size of the intrinsic's own.
template <class Result = void, class... Operands> KILN_INLINE Result intrinsic(const char* name,
                                                                               Operands... operands) {
  return detail::native<Result>(name, nullptr, operands...);
}

/// Inline assembly as LLVM writes it: `device_asm<int>("add.s32 $0, $1, $2;", "=r,r,r", a, b)`.
/// Several outputs share the bytes of `Result` equally.
template <class Result = void, class... Operands>
KILN_INLINE Result device_asm(const char* text, const char* constraints, Operands... operands) {
  return detail::native<Result>(text, constraints, operands...);
}

} // namespace kiln
// NOLINTEND(modernize-avoid-c-arrays)

#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kiln {

/// An enumeration has the kind of its underlying type. `unknown` is `void` or an incomplete type.
enum class Kind : std::uint8_t {
  unknown,
  boolean,
  signed_integer,
  unsigned_integer,
  floating_point,
  pointer,
  span,
  aggregate
};

struct Layout {
  Kind kind = Kind::unknown;
  std::uint32_t size = 0;
  std::uint32_t alignment = 0;

  bool operator==(const Layout&) const = default;
};

/// What a launch checks of an argument. Spelling plays no part, so `long` passes for `long long`.
struct Type {
  Layout value;
  /// What a pointer or Span refers to, and whether that is const.
  Layout element = {};
  bool read_only = false;

  bool operator==(const Type&) const = default;
};

struct Parameter {
  /// The type as C++ spells it.
  std::string spelling;
  Type type;
  /// The position in the kernel's argument block.
  std::uint32_t offset = 0;
};

using Signature = std::vector<Parameter>;

} // namespace kiln

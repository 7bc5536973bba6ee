#pragma once

#include <kiln/signature.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace kiln {

inline bool is_pointer_or_span(const Type& type) {
  return type.value.kind == Kind::pointer || type.value.kind == Kind::span;
}

/// A scalar, pointer, Span or Array somewhere in the functor or the arguments.
struct Field {
  /// How a user would name it, such as `argument 2.image.width`.
  std::string path;
  Type type;
  /// The position in the argument block.
  std::uint32_t offset = 0;
  /// More than one for a C array of scalars or pointers.
  std::uint32_t count = 1;
  /// A Span that is the start of an Array, which keeps its memory alive and knows its device.
  bool is_array = false;
  /// Inside what `kiln::constant` returned.
  bool is_constant = false;
};

/// The layout of the argument block: the functor's bytes at offset zero, then each parameter.
struct ArgumentMap {
  /// Of size zero for a functor with no state.
  Layout functor;
  Signature parameters;
  std::vector<Field> fields;
  std::uint32_t size = 0;
  /// For CUDA, HIP and OpenCL source, whose `float4` or `__half` the host lacks. Any struct of its size will
  /// do.
  bool has_foreign_types = false;
};

} // namespace kiln

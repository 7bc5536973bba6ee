#pragma once

#include <kiln/error.hpp>

#include <llvm/Support/Error.h>

namespace kiln::compiler {

template <class T> T or_throw(llvm::Expected<T> value) {
  if (!value)
    throw CompileError(llvm::toString(value.takeError()));
  return std::move(*value);
}

} // namespace kiln::compiler

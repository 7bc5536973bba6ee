#pragma once

#include "jit/compiled_kernel.hpp"

namespace kiln::detail {

class ContextState;

/// From a bundle, the disk cache or the compiler, in that order. It is loaded unless `device` is null.
LoadedImage obtain_image(const Job& job, ContextState& context, backend::Device* device);

/// Loads the file at `path` in place of `original`'s code.
LoadedImage load_edited(const Image& original, const std::string& path, backend::Device* device);

} // namespace kiln::detail

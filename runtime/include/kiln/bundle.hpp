#pragma once

#include <cstddef>
#include <string>

namespace kiln {

/// Makes the kernels of a file from `kiln compile` available to `kiln::function` and `kiln::launch`.
/// Throws `Error` if it cannot be read.
void load_bundle(const std::string& path);

} // namespace kiln

// An object from `kiln compile` calls these as its program or library is loaded and unloaded.
extern "C" {
void kiln_embed_bundle(const char* bytes, std::size_t size);
void kiln_remove_bundle(const char* bytes);
}

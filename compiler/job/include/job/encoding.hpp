// Jobs and replies as bytes, for the worker's socket and for cache keys. Nothing here is stored by users.
#pragma once

#include <job/hash.hpp>
#include <job/image.hpp>
#include <job/job.hpp>

#include <string>
#include <string_view>

namespace kiln {

/// Defined for `Job`, `Reply`, `SourceKernel`, `SourceText` and `Options`.
template <class T> std::string encode(const T& value);
/// Throws `Error` for bytes that `encode` did not write.
template <class T> T decode(std::string_view bytes);

/// What `kiln-c++` embeds for one kernel: a header with the hash, then the encoded `PortableKernel`.
std::string embed(const PortableKernel& kernel);
Hash embedded_hash(const char* embedded);
PortableKernel embedded_kernel(const char* embedded);

} // namespace kiln

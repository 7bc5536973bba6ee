// Jobs and replies as bytes, for the worker's socket and for cache keys. Nothing here is stored by users.
#pragma once

#include <job/hash.hpp>
#include <job/image.hpp>
#include <job/job.hpp>

#include <string>
#include <string_view>

namespace kiln {

/// Defined for a `Job`, a `Reply`, and their parts.
template <class T> std::string encode(const T& value);
/// Throws `Error` for bytes that `encode` did not write.
template <class T> T decode(std::string_view bytes);

} // namespace kiln

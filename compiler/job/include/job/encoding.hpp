// Values as bytes, for the worker's socket, the cache and embedded kernels. Nothing here is stored by users.
#pragma once

#include <job/disk_cache.hpp>
#include <job/image.hpp>
#include <job/job.hpp>

#include <optional>
#include <string>
#include <string_view>

namespace kiln {

/// What a worker is sent. It keeps precompiled headers in `cache`.
struct Request {
  Job job;
  CacheSettings cache;
  std::optional<DriverAssembler> assembler = {};
};

struct CachedImage {
  std::string description;
  Target target;
  Image image;
};

/// A precompiled header for the start of a source.
struct Preamble {
  Dependencies dependencies;
  /// How much of the source it stands for.
  std::size_t source_bytes = 0;
  /// The generated file that it was made from.
  std::string main;
  /// Of `precompiled`.
  Hash hash;
  std::string precompiled;
};

/// Defined for those, a `Reply`, and their parts.
template <class T> std::string encode(const T& value);
/// Throws `Error` for bytes that `encode` did not write.
template <class T> T decode(std::string_view bytes);

} // namespace kiln

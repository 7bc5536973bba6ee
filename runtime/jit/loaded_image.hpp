#pragma once

#include <backends/backend.hpp>
#include <job/image.hpp>
#include <job/job.hpp>

#include <functional>
#include <memory>

namespace kiln::detail {

/// Called only on a miss, since a job holds all of its code.
using MakeJob = std::function<Job()>;

/// An image, and the program that a back end has made of it.
struct LoadedImage {
  Image image;
  /// Null for a kernel that was compiled for a device this machine lacks.
  std::unique_ptr<backend::Program> program = {};
  bool was_compiled = false;
  double milliseconds = 0;
  /// Those of its job.
  Facts facts = {};
  bool specializes = false;
  /// Its code is not what Kiln's compiler made, and so has no variants.
  bool is_edited = false;
  /// Its entry in the disk cache, if it has one.
  std::optional<Hash> disk_key = {};
};

} // namespace kiln::detail

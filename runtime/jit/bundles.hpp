// The bundles that this process has: embedded, loaded, or named by KILN_BUNDLE.
#pragma once

#include <job/image.hpp>
#include <job/job.hpp>

namespace kiln::detail {

struct BundleSearch {
  /// Those that `job.target` can run, the best first.
  std::vector<Image> images;
  /// If there are none, why, as a clause. Empty if the process has no bundle.
  std::string reason;
};

/// A cubin that `device` cannot run is left out of its image. Throws `Error` for a bundle that cannot be
/// read.
BundleSearch search_bundles(const Job& job, const Target& device);

} // namespace kiln::detail

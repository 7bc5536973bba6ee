#pragma once

#include <job/environment.hpp>

namespace kiln {

/// What one compile may take. The defaults are far above real use.
struct CompileLimits {
  std::uint32_t seconds = 0;
  std::uint32_t mebibytes = 0;

  static CompileLimits from_environment() {
    return {.seconds = number_setting("KILN_COMPILE_SECONDS", 600),
            .mebibytes = number_setting("KILN_COMPILE_MIB", 8192)};
  }
};

} // namespace kiln

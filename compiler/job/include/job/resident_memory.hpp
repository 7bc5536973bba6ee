#pragma once

#include <unistd.h>

#include <cstdint>
#include <fstream>

namespace kiln {

/// Of this process, now. The peak that `getrusage` gives would include its parent's.
inline std::uint64_t resident_bytes() {
  std::uint64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

} // namespace kiln

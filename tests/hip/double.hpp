// A stand-in for libamdhip64 that runs no kernel. It keeps what it is asked, and fails where it is told to.
// HIP_DOUBLE_FAIL=hipInit=100 does that in another process.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

namespace hip_double {

inline constexpr std::array chips{"gfx90a:sramecc+:xnack-", "gfx1100"};

struct Launch {
  int device;
  std::string code_object;
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  unsigned shared_bytes;
  /// As many as the code object's metadata gives the first argument.
  std::string bytes;
};

struct State {
  std::vector<std::string> calls;
  std::vector<Launch> launches;
  /// The next call of each returns this.
  std::map<std::string, int> failures;
  /// The memory, streams, events and modules that have not been released.
  std::map<void*, std::string> live;
  std::vector<std::string> misuses;
  /// What every stream and event says when it is asked.
  bool is_busy = false;
  bool is_capturing = false;
};

State& state();

} // namespace hip_double

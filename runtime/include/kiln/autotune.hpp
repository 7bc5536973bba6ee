#pragma once

#include <kiln/tuning.hpp>

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace kiln {

struct Candidates {
  Tunable parameter;
  std::vector<long> values;
};

/// Times `run` on the current device with each combination of the values, sets the fastest, and returns it.
/// `run` launches from this thread, with `kiln::launch` or with kernels that it gets itself. What its
/// launches and copies write is put back. A combination whose launch is refused or fails is passed over. The
/// disk cache remembers the winner for this `name`, these candidates and this kind of device.
std::map<std::string, long> autotune(const std::string& name, const std::vector<Candidates>& candidates,
                                     const std::function<void()>& run);

} // namespace kiln

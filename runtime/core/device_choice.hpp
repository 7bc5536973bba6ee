#pragma once

#include <job/target.hpp>

#include <functional>

namespace kiln::detail {

class DeviceState;

DeviceState& current_device();
/// The current device if its target suits, or else the first whose does. Null if there is none.
DeviceState* find_suitable(const std::function<bool(const Target&)>& suits);

} // namespace kiln::detail

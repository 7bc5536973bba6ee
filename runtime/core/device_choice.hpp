#pragma once

#include <job/target.hpp>

namespace kiln::detail {

class DeviceState;

DeviceState& current_device();
/// The current device if it runs `isa`, or else the first that does. Null if there is none.
DeviceState* device_for(Isa isa);

} // namespace kiln::detail

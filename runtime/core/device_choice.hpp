#pragma once

#include "core/context.hpp"

#include <functional>

namespace kiln::detail {

/// What a `Context` holds. The GPUs' drivers start only when a GPU may be wanted.
class DeviceList {
public:
  explicit DeviceList(Settings settings);

  ContextState& context() { return *context_; }
  const std::vector<std::shared_ptr<DeviceState>>& all();
  /// `origin` is for the error.
  DeviceState& find(std::string_view description, std::string_view origin = {});

private:
  void discover();

  std::shared_ptr<ContextState> context_;
  std::shared_ptr<DeviceState> cpu_;
  std::once_flag discovers_;
  std::vector<std::shared_ptr<DeviceState>> devices_;
};

DeviceState& current_device();
void make_current(DeviceState& device);
/// The current device if its target suits, or else the first of its context whose does. Null if there is
/// none.
DeviceState* find_suitable(const std::function<bool(const Target&)>& suits);

} // namespace kiln::detail

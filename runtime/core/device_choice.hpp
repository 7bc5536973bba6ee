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
  const std::vector<std::shared_ptr<DeviceState>>& opencl();
  Device of_opencl_queue(void* queue);
  /// `origin` is for the error.
  DeviceState& find(std::string_view description, std::string_view origin = {});

private:
  void discover();

  std::shared_ptr<ContextState> context_;
  std::shared_ptr<DeviceState> cpu_;
  std::once_flag discovers_;
  std::vector<std::shared_ptr<DeviceState>> devices_;
  std::once_flag discovers_opencl_;
  std::vector<std::shared_ptr<DeviceState>> opencl_;
};

DeviceState& current_device();
void make_current(DeviceState& device);

/// It does not keep a context from being released.
struct Selection {
  std::weak_ptr<DeviceState> owner;
  DeviceState* device = nullptr;
};

/// Makes a device current for as long as it lives.
class BriefSelection {
public:
  explicit BriefSelection(DeviceState& device);
  BriefSelection(const BriefSelection&) = delete;
  BriefSelection& operator=(const BriefSelection&) = delete;
  ~BriefSelection();

private:
  Selection previous_;
};

/// The current device if its target suits, or else the first of its context whose does. Null if there is
/// none.
DeviceState* find_suitable(const std::function<bool(const Target&)>& suits);

} // namespace kiln::detail

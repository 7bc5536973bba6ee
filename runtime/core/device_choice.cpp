#include "core/device_choice.hpp"

#include "core/access.hpp"
#include "core/device.hpp"

#include <kiln/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <cstdlib>

namespace kiln {
namespace detail {
namespace {

DeviceState& the_cpu() {
  static auto* const cpu = new DeviceState(backend::cpu_device());
  return *cpu;
}

std::vector<DeviceState*> discover() {
  std::vector<DeviceState*> devices;
  const auto add = [&](const char* vendor, backend::Devices (*list)()) {
    try {
      for (std::unique_ptr<backend::Device>& gpu : list())
        devices.push_back(new DeviceState(std::move(gpu)));
    } catch (const Error& error) {
      // Running on the CPU without a word would hide a broken driver.
      std::fprintf(stderr, "kiln: not using %s GPUs: %s\n", vendor, error.what());
    }
  };
  add("NVIDIA", backend::cuda_devices);
  // Loading HIP is slow, and brings an LLVM into the process.
  if (devices.empty() || backend::shows_signs_of_amd())
    add("AMD", backend::hip_devices);
  std::ranges::sort(devices, {}, [](const DeviceState* gpu) {
    return std::pair(-static_cast<long>(gpu->description().multiprocessors), gpu->description().id);
  });
  devices.push_back(&the_cpu());
  return devices;
}

const std::vector<DeviceState*>& all_devices() {
  static const auto* const devices = new std::vector(discover());
  return *devices;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(),
                         [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); });
  return lower;
}

DeviceState& find_device(std::string_view description, std::string_view origin = {}) {
  const std::string wanted = lower_case(description);
  const auto has_id = [&](const DeviceState* device) {
    return device->description().id == wanted || device->description().id.starts_with(wanted + ':');
  };
  // Starting a GPU's driver can take a second.
  if (has_id(&the_cpu()))
    return the_cpu();
  const std::vector<DeviceState*>& devices = all_devices();
  auto found = std::ranges::find_if(devices, has_id);
  // "hip" is a back end even where there is none, and must not match a name with "chip" in it.
  if (found == devices.end() && !wanted.empty() && wanted != "hip")
    found = std::ranges::find_if(devices, [&](const DeviceState* device) {
      return lower_case(device->description().name).find(wanted) != std::string::npos;
    });
  if (found != devices.end())
    return **found;

  std::string listing;
  for (const DeviceState* device : devices)
    listing += fmt::format("\n  {} ({})", device->description().id, device->description().name);
  throw DeviceError(fmt::format("no device matches '{}'{}. There are:{}", description, origin, listing));
}

DeviceState& default_device() {
  static DeviceState& device = []() -> DeviceState& {
    const char* description = std::getenv("KILN_DEVICE");
    return description && *description ? find_device(description, ", which KILN_DEVICE asks for")
                                       : *all_devices().front();
  }();
  return device;
}

thread_local DeviceState* selected_device = nullptr;

} // namespace

DeviceState& current_device() { return selected_device ? *selected_device : default_device(); }

DeviceState* find_suitable(const std::function<bool(const Target&)>& suits) {
  const auto is_suitable = [&](const DeviceState* device) { return suits(device->description().target); };
  if (is_suitable(&current_device()))
    return &current_device();
  const auto found = std::ranges::find_if(all_devices(), is_suitable);
  return found == all_devices().end() ? nullptr : *found;
}

} // namespace detail

std::vector<Device> Device::all() {
  std::vector<Device> devices;
  for (detail::DeviceState* state : detail::all_devices())
    devices.push_back(Device(*state));
  return devices;
}

Device Device::find(std::string_view description) { return Device(detail::find_device(description)); }

Device Device::select(std::string_view description) {
  detail::selected_device = &detail::find_device(description);
  return current();
}

Device Device::current() { return Device(detail::current_device()); }

} // namespace kiln

#include "core/device_choice.hpp"

#include "core/access.hpp"
#include "core/device.hpp"
#include "core/per_thread.hpp"

#include <job/environment.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <sstream>

namespace kiln {
namespace detail {
namespace {

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(),
                         [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); });
  return lower;
}

bool has_id(const DeviceState& device, const std::string& wanted) {
  return device.description().id == wanted || device.description().id.starts_with(wanted + ':');
}

DeviceState& default_device() {
  static DeviceState& device = []() -> DeviceState& {
    DeviceList& devices = Access::state(Context::global());
    const std::string description = setting("KILN_DEVICE");
    return description.empty() ? *devices.all().front()
                               : devices.find(description, ", which KILN_DEVICE asks for");
  }();
  return device;
}

} // namespace

DeviceList::DeviceList(Settings settings)
    : context_(std::make_shared<ContextState>(std::move(settings))),
      cpu_(std::make_shared<DeviceState>(backend::cpu_device(), context_)) {
  watch_for_fork();
}

void DeviceList::discover() {
  const auto add = [this](const char* vendor, backend::Devices (*list)()) {
    try {
      for (std::unique_ptr<backend::Device>& gpu : list())
        if (const Target& target = gpu->description().target;
            target.isa == Isa::ptx && target.capability() < oldest_capability)
          context_->log(fmt::format("not using {}, which is older than sm_{}", gpu->description().name,
                                    oldest_capability));
        else
          devices_.push_back(std::make_shared<DeviceState>(std::move(gpu), context_));
    } catch (const Error& error) {
      // Running on the CPU without a word would hide a broken driver.
      context_->log(fmt::format("not using {} GPUs: {}", vendor, error.what()));
    }
  };
  add("NVIDIA", backend::cuda_devices);
  // Loading HIP is slow, and brings an LLVM into the process.
  if (devices_.empty() || backend::shows_signs_of_amd())
    add("AMD", backend::hip_devices);
  std::ranges::sort(devices_, {}, [](const std::shared_ptr<DeviceState>& gpu) {
    return std::pair(-gpu->backend().description().limits[Limit::multiprocessors], gpu->description().id);
  });
  devices_.push_back(cpu_);
}

const std::vector<std::shared_ptr<DeviceState>>& DeviceList::all() {
  refuse_if_forked();
  std::call_once(discovers_, &DeviceList::discover, this);
  return devices_;
}

const std::vector<std::shared_ptr<DeviceState>>& DeviceList::opencl() {
  refuse_if_forked();
  std::call_once(discovers_opencl_, [this] {
    try {
      for (std::unique_ptr<backend::Device>& device : backend::opencl_devices())
        opencl_.push_back(std::make_shared<DeviceState>(std::move(device), context_));
    } catch (const Error& error) {
      context_->log(fmt::format("not using OpenCL: {}", error.what()));
    }
  });
  return opencl_;
}

Device DeviceList::of_opencl_queue(void* queue) {
  refuse_if_forked();
  return Access::handle(std::make_shared<DeviceState>(backend::opencl_device_of(queue), context_));
}

DeviceState& DeviceList::find(std::string_view description, std::string_view origin) {
  std::istringstream words(lower_case(description));
  unsigned skipped = 0;
  const bool is_numbered = (words >> std::ws).peek() == '#' && words.ignore() >> skipped;
  std::string wanted;
  std::getline(words >> std::ws, wanted);
  wanted.erase(wanted.find_last_not_of(" \t\r") + 1);
  // Starting a GPU's driver can take a second.
  if (skipped == 0 && has_id(*cpu_, wanted))
    return *cpu_;

  // OpenCL's drivers are loaded only when asked for: they bring LLVMs of their own, which can clash.
  constexpr std::string_view opencl_prefix = "opencl ";
  const bool is_opencl = wanted.starts_with("opencl");
  if (wanted.starts_with(opencl_prefix))
    wanted.erase(0, wanted.find_first_not_of(' ', opencl_prefix.size()));
  // "hip" is a back end even where there is none, and must not match a name with "chip" in it.
  const bool is_name = wanted != "hip" && (is_numbered || !wanted.empty());
  std::string listing;
  for (const std::shared_ptr<DeviceState>& device : is_opencl ? opencl() : all()) {
    if ((has_id(*device, wanted) ||
         (is_name && lower_case(device->description().name).find(wanted) != std::string::npos)) &&
        skipped-- == 0)
      return *device;
    listing += fmt::format("\n  {} ({})", device->description().id, device->description().name);
  }
  if (listing.empty())
    throw DeviceError(
        fmt::format("no device matches '{}'{}: no OpenCL driver is installed", description, origin));
  throw DeviceError(fmt::format("no device matches '{}'{}. There are:{}", description, origin, listing));
}

DeviceState& current_device() {
  const Selection& selection = this_threads<Selection>();
  return selection.owner.expired() ? default_device() : *selection.device;
}

void make_current(DeviceState& device) {
  this_threads<Selection>() = {.owner = device.weak_from_this(), .device = &device};
}

BriefSelection::BriefSelection(DeviceState& device) : previous_(this_threads<Selection>()) {
  make_current(device);
}
BriefSelection::~BriefSelection() { this_threads<Selection>() = previous_; }

DeviceState* find_suitable(const std::function<bool(const Target&)>& suits) {
  DeviceState& current = current_device();
  if (suits(current.description().target))
    return &current;
  if (const std::shared_ptr<DeviceList> devices = current.context().devices.lock())
    for (const std::shared_ptr<DeviceState>& device : devices->all())
      if (suits(device->description().target))
        return device.get();
  return nullptr;
}

} // namespace detail

std::vector<Device> Device::all() { return Context::global().devices(); }
std::vector<Device> Device::opencl() { return Context::global().opencl_devices(); }
Device Device::of_opencl_queue(void* queue) { return Context::global().of_opencl_queue(queue); }
void Device::make_current() const { detail::make_current(*state_); }
Device Device::find(std::string_view description) { return Context::global().find(description); }
Device Device::select(std::string_view description) { return Context::global().select(description); }
Device Device::current() { return detail::current_device().handle(); }

} // namespace kiln

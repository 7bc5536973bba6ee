#include "core/context.hpp"

#include "core/access.hpp"
#include "core/device.hpp"
#include "core/device_choice.hpp"

#include <job/environment.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <thread>

namespace kiln {
namespace detail {
namespace {

std::map<Limit, long> parse_limits(std::string text) {
  std::ranges::replace_if(text, [](char character) { return character == ',' || character == '='; }, ' ');
  std::istringstream words(text);
  std::map<Limit, long> limits;
  for (std::string name; words >> name;) {
    const auto* found = std::ranges::find(limit_names, name);
    if (found == limit_names.end() || !(words >> limits[static_cast<Limit>(found - limit_names.begin())]))
      throw Error(
          fmt::format("KILN_LIMITS takes NAME=NUMBER, separated by commas, and has '{}'; the names are {}",
                      name, fmt::join(limit_names, ", ")));
  }
  return limits;
}

Memory parse_memory(const std::string& name) {
  if (name.empty() || name == "device")
    return Memory::device;
  if (name != "pinned" && name != "managed")
    throw Error(fmt::format("KILN_MEMORY must be device, pinned or managed, and is '{}'", name));
  return name == "pinned" ? Memory::pinned : Memory::managed;
}

} // namespace

ContextState::ContextState(Settings settings)
    : workers(std::max(std::thread::hardware_concurrency(), 2U)), settings_(std::move(settings)) {
  for (const auto& [which, value] : settings_.limits)
    if (which >= Limit::wave_size || value < (which == Limit::shared_bytes ? 0 : 1))
      throw Error(fmt::format("the limit {} cannot be lowered to {}",
                              limit_names.at(static_cast<unsigned>(which)), value));
  if (!settings_.tuning.empty())
    tuning.load(settings_.tuning);
  if (!settings_.profile.empty())
    trace.emplace(settings_.profile);
}

bool ContextState::logs_compiles() const {
  return settings_.logs_compiles.value_or(setting("KILN_LOG").find("compile") != std::string::npos);
}

void ContextState::log(const std::string& line) const {
  if (settings_.log)
    settings_.log(line);
  else
    std::fprintf(stderr, "kiln: %s\n", line.c_str());
}

void ContextState::log_once(const std::string& topic, const std::string& line) {
  const std::scoped_lock lock(mutex_);
  if (topics_.insert(topic).second)
    log(line);
}

void ContextState::finish_trace() noexcept try {
  if (const std::string summary = trace && !is_forked() ? trace->finish() : ""; !summary.empty())
    log(summary);
} catch (const std::exception&) { // NOLINT(bugprone-empty-catch): there is nobody left to tell
}

} // namespace detail

Context::Context(Settings settings) : devices_(std::make_shared<detail::DeviceList>(std::move(settings))) {
  devices_->context().devices = devices_;
}

const Context& Context::global() {
  static const Context* const context = [] {
    const auto* made = new Context({.limits = detail::parse_limits(setting("KILN_LIMITS")),
                                    .memory = detail::parse_memory(setting("KILN_MEMORY")),
                                    .profile = setting("KILN_PROFILE"),
                                    .tuning = setting("KILN_TUNING"),
                                    .line_tables = number_setting("KILN_LINE_TABLES", 0) != 0,
                                    .debug = number_setting("KILN_DEBUG", 0) != 0,
                                    .specialize = number_setting("KILN_SPECIALIZE", 1) != 0});
    std::ignore = std::atexit([] { detail::Access::state(global()).context().finish_trace(); });
    return made;
  }();
  return *context;
}

std::vector<Device> Context::devices() const {
  std::vector<Device> handles;
  std::ranges::transform(devices_->all(), std::back_inserter(handles), detail::Access::handle);
  return handles;
}

std::vector<Device> Context::opencl_devices() const {
  std::vector<Device> handles;
  std::ranges::transform(devices_->opencl(), std::back_inserter(handles), detail::Access::handle);
  return handles;
}

Device Context::of_opencl_queue(void* queue) const { return devices_->of_opencl_queue(queue); }

Device Context::find(std::string_view description) const { return devices_->find(description).handle(); }

Device Context::select(std::string_view description) const {
  detail::DeviceState& device = devices_->find(description);
  detail::make_current(device);
  return device.handle();
}

void Context::pause_profile() const {
  if (std::optional<detail::Trace>& trace = devices_->context().trace)
    trace->is_paused = true;
}

void Context::resume_profile() const {
  if (std::optional<detail::Trace>& trace = devices_->context().trace)
    trace->is_paused = false;
}

void Context::load_tuning(const std::string& path) const { devices_->context().tuning.load(path); }
void Context::save_tuning(const std::string& path) const { devices_->context().tuning.save(path); }

} // namespace kiln

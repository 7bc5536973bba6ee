#pragma once

#include "core/allocation.hpp"
#include "profile/trace.hpp"
#include "tuning/table.hpp"

#include <job/worker_pool.hpp>
#include <kiln/context.hpp>

#include <set>

namespace kiln::detail {

/// What the devices of one `Context` share.
class ContextState {
public:
  explicit ContextState(Settings settings);
  ContextState(const ContextState&) = delete;
  ContextState& operator=(const ContextState&) = delete;
  ~ContextState() { finish_trace(); }

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] CacheSettings cache() const {
    return CacheSettings::from_environment(settings_.cache_directory, settings_.cache_mebibytes);
  }
  [[nodiscard]] bool logs_compiles() const;
  void log(const std::string& line) const;
  /// Logs only the first line on each topic.
  void log_once(const std::string& topic, const std::string& line);

  /// Null unless there is a profile, and it is not paused.
  Trace* active_trace() { return trace && !trace->is_paused ? &*trace : nullptr; }
  void finish_trace() noexcept;

  WorkerPool workers;
  AllocationIndex allocations;
  TuningTable tuning;
  std::optional<Trace> trace;
  /// Gone with the `Context`, which a device may outlive.
  std::weak_ptr<DeviceList> devices;

private:
  Settings settings_;
  std::mutex mutex_;
  std::set<std::string> topics_;
};

} // namespace kiln::detail

#pragma once

#include <job/limits.hpp>

#include <atomic>
#include <map>
#include <mutex>

namespace kiln::detail {

class DeviceState;

/// By a device's name, which is empty for all, and then by a parameter's.
using TuningValues = std::map<std::string, std::map<std::string, long>>;

/// Throws `Error`, with the line, for text that is not a tuning file.
TuningValues parse_tuning(std::string_view text);
std::string format_tuning(const TuningValues& values);

/// The values that a user has asked for.
class TuningTable {
public:
  [[nodiscard]] std::optional<long> find(const std::string& device, const std::string& name) const;
  /// Returns what it replaces. No `value` removes one.
  std::optional<long> set(const std::string& device, const std::string& name, std::optional<long> value);
  void load(const std::string& path);
  void save(const std::string& path) const;

  /// Rises whenever a value may have changed.
  [[nodiscard]] std::uint64_t changes() const { return changes_.load(std::memory_order_relaxed); }

private:
  mutable std::mutex mutex_;
  TuningValues values_;
  std::atomic<std::uint64_t> changes_ = 0;
};

/// The value that `constant` should have on `device` now. One that had to be clamped is logged.
long resolve(const Constant& constant, const DeviceState& device);

} // namespace kiln::detail

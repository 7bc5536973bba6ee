#include <kiln/autotune.hpp>

#include "core/device.hpp"
#include "core/device_choice.hpp"
#include "tuning/snapshot.hpp"

#include <job/stopwatch.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace kiln {
namespace {

using namespace detail;
using Choice = std::map<std::string, long>;

/// Each combination once, with its values within the device's limits.
std::set<Choice> combinations(const std::vector<Candidates>& candidates, const Limits& limits) {
  constexpr std::size_t most = 4096;
  std::set<Choice> all{{}};
  for (const auto& [parameter, values] : candidates) {
    if (values.empty() || all.size() * values.size() > most)
      throw Error(fmt::format("kiln::autotune needs 1 to {} combinations, and '{}' makes {}", most,
                              parameter.name, all.size() * values.size()));
    std::set<Choice> longer;
    for (Choice choice : all)
      for (const long value : values) {
        choice[parameter.name] =
            Constant{.name = parameter.name, .kind = parameter.kind}.resolve(limits, value);
        longer.insert(choice);
      }
    all = std::move(longer);
  }
  return all;
}

/// Sets values, and puts back those that it replaced.
class Trial {
public:
  Trial(DeviceState& device, const Choice& choice) : device_(device) {
    for (const auto& [name, value] : choice)
      replaced_[name] = device_.context().tuning.set(device_.description().name, name, value);
  }
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): the names have been accepted already
  ~Trial() {
    for (const auto& [name, value] : replaced_)
      device_.context().tuning.set(device_.description().name, name, value);
  }

private:
  DeviceState& device_;
  std::map<std::string, std::optional<long>> replaced_;
};

double time_once(DeviceState& device, Snapshot& snapshot, const std::function<void()>& run) {
  std::exception_ptr failure;
  Stopwatch stopwatch;
  // Even if `run` throws, what it has queued must end, and take its failure with it.
  for (const std::function<void()>& step : {run, {[&] { device.synchronize(); }}})
    try {
      step();
    } catch (...) {
      failure = failure ? failure : std::current_exception();
    }
  const double milliseconds = stopwatch.lap();
  snapshot.restore();
  if (failure)
    std::rethrow_exception(failure);
  return milliseconds;
}

Choice fastest(DeviceState& device, const std::set<Choice>& choices, const std::function<void()>& run) {
  device.synchronize();
  Snapshot snapshot(device);
  std::map<double, Choice> by_time;
  std::exception_ptr first_failure;
  for (const Choice& choice : choices)
    try {
      const Trial trial(device, choice);
      // The first run compiles.
      std::array<double, 6> times{};
      std::ranges::generate(times, [&] { return time_once(device, snapshot, run); });
      std::ranges::sort(times);
      by_time[times[2]] = choice;
    } catch (const Error&) {
      if (!snapshot.refusal().empty())
        throw;
      first_failure = first_failure ? first_failure : std::current_exception();
    }
  if (by_time.empty())
    std::rethrow_exception(first_failure);
  return by_time.begin()->second;
}

} // namespace

std::map<std::string, long> autotune(const std::string& name, const std::vector<Candidates>& candidates,
                                     const std::function<void()>& run) {
  DeviceState& device = current_device();
  const backend::Description& description = device.description();
  const std::set<Choice> choices = combinations(candidates, description.limits);
  std::string question =
      fmt::format("{}\n{}\n{}\n", name, description.name, fmt::join(description.limits.values, " "));
  for (const Choice& choice : choices)
    question += format_tuning({{"", choice}});

  DiskCache disk(device.context().cache());
  const std::optional<std::string> remembered =
      disk.read(hash_bytes(question), DiskCache::Kind::tuning).payload;
  const Choice winner = remembered ? parse_tuning(*remembered)[""] : fastest(device, choices, run);
  if (!remembered)
    disk.write(hash_bytes(question), DiskCache::Kind::tuning, format_tuning({{"", winner}}));
  for (const auto& [parameter, value] : winner)
    device.context().tuning.set(description.name, parameter, value);
  return winner;
}

} // namespace kiln

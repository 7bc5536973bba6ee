#include "profile/trace.hpp"

#include <kiln/error.hpp>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <fcntl.h>

#include <algorithm>

namespace kiln::detail {
namespace {

std::string line_of(const nlohmann::json& event) {
  return ",\n" + event.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

} // namespace

std::string Activity::text() const {
  std::string line = name;
  for (const auto& [key, value] : details)
    line += fmt::format(", {} {}", key, value);
  return line;
}

Trace::Trace(std::string path) : path_(std::move(path)), process_(getpid()) {
  if (const std::size_t place = path_.find("%p"); place != std::string::npos)
    path_.replace(place, 2, std::to_string(process_));
  file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file_)
    throw Error(fmt::format("cannot write the profile '{}': {}", path_, last_error()));
  unwritten_ =
      '[' + line_of({{"ph", "M"}, {"name", "process_name"}, {"pid", process_}, {"args", {{"name", "Kiln"}}}})
                .substr(1);
}

double Trace::milliseconds() const {
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start_).count();
}

void Trace::write() {
  if (!write_all(file_, unwritten_))
    problem_ = last_error();
  unwritten_.clear();
}

void Trace::add(const Activity& activity, const std::string& track, double start, double duration) {
  const std::scoped_lock lock(mutex_);
  if (!file_)
    return;
  const auto [row, is_new] = tracks_.try_emplace(track, tracks_.size() + 1);
  if (is_new)
    unwritten_ += line_of({{"ph", "M"},
                           {"name", "thread_name"},
                           {"pid", process_},
                           {"tid", row->second},
                           {"args", {{"name", track}}}});
  unwritten_ += line_of({{"ph", "X"},
                         {"cat", activity.category},
                         {"name", activity.name},
                         {"pid", process_},
                         {"tid", row->second},
                         {"ts", start * 1e3},
                         {"dur", duration * 1e3},
                         {"args", std::map(activity.details.begin(), activity.details.end())}});
  if (constexpr std::size_t enough = 64 << 10; unwritten_.size() > enough)
    write();
  Total& total = totals_[{activity.category, activity.name}];
  ++total.count;
  total.milliseconds += duration;
}

void Trace::add_just_finished(const Activity& activity, double duration) {
  add(activity, fmt::format("host thread {}", gettid()), milliseconds() - duration, duration);
}

std::string Trace::finish() {
  const std::scoped_lock lock(mutex_);
  if (!file_)
    return {};
  unwritten_ += "\n]\n";
  write();
  file_ = Descriptor();

  std::vector<std::pair<std::pair<std::string, std::string>, Total>> rows(totals_.begin(), totals_.end());
  std::ranges::sort(rows, std::greater(), [](const auto& row) { return row.second.milliseconds; });
  std::string table =
      fmt::format("profile in '{}'{}\n{:>12} {:>8} {:>12}  what", path_,
                  problem_.empty() ? "" : " is incomplete: " + problem_, "total ms", "count", "mean us");
  for (const auto& [what, total] : rows)
    table +=
        fmt::format("\n{:12.3f} {:8} {:12.1f}  {:<7} {}", total.milliseconds, total.count,
                    1e3 * total.milliseconds / static_cast<double>(total.count), what.first, what.second);
  return table;
}

} // namespace kiln::detail

#pragma once

#include <job/files.hpp>

#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace kiln::detail {

struct Activity {
  std::string category;
  std::string name;
  std::vector<std::pair<std::string, std::string>> details;

  /// On one line.
  [[nodiscard]] std::string text() const;
};

/// A file in Chrome's trace format, written as activities end, and their totals.
class Trace {
public:
  /// Throws `Error` if it cannot create the file.
  explicit Trace(std::string path);

  /// Since the trace began.
  [[nodiscard]] double milliseconds() const;
  /// Each `track` is a row.
  void add(const Activity& activity, const std::string& track, double start, double duration);
  /// On the calling thread's row.
  void add_just_finished(const Activity& activity, double duration);
  /// Closes the file, and returns a table of the totals. Empty after the first call.
  std::string finish();

  std::atomic<bool> is_paused = false;

private:
  struct Total {
    std::size_t count = 0;
    double milliseconds = 0;
  };

  void write();

  std::string path_;
  int process_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  Descriptor file_;
  std::string unwritten_;
  std::string problem_;
  std::map<std::string, std::size_t> tracks_;
  std::map<std::pair<std::string, std::string>, Total> totals_;
};

} // namespace kiln::detail

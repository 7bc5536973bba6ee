#pragma once

#include <job/bundle.hpp>
#include <job/worker_pool.hpp>

namespace kiln::tool {

/// Compiles in several processes at once, and reports progress on stderr.
class Batch {
public:
  /// Zero `workers` is one for each core.
  Batch(unsigned workers, bool is_quiet);

  Image compile(const Job& job);
  /// Each job for each target. Throws `CompileError` with the errors of all.
  std::vector<BundledKernel> bundle(const std::vector<Job>& jobs, const std::vector<Target>& targets);

  /// The files that the compiles so far have read.
  [[nodiscard]] const std::set<std::string>& files() const { return files_; }

private:
  struct Task;
  void run_all(std::vector<Task>& tasks);
  void run(Task& task);

  unsigned workers_;
  bool is_quiet_;
  WorkerPool pool_;
  std::mutex mutex_;
  std::set<std::string> files_;
  std::set<std::string> notes_;
};

} // namespace kiln::tool

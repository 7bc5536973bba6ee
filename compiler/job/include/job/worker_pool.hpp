#pragma once

#include <job/encoding.hpp>

#include <condition_variable>
#include <memory>
#include <mutex>
#include <stop_token>

namespace kiln {

/// Compiler processes, which are started when none is idle and are kept for the next job.
class WorkerPool {
public:
  explicit WorkerPool(unsigned size);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  /// `compiler` is the `kiln` executable. Throws `CompileError`, also when that crashes.
  Image compile(const Request& request, const std::string& compiler, const std::stop_token& stop = {});

private:
  class Worker;
  struct Turn;

  std::mutex mutex_;
  std::condition_variable has_place_;
  std::vector<std::unique_ptr<Worker>> places_;
};

} // namespace kiln

#include "jit/background.hpp"

#include <backends/fork.hpp>
#include <job/environment.hpp>
#include <kiln/error.hpp>

#include <condition_variable>
#include <cstdlib>
#include <list>
#include <thread>

namespace kiln::detail {
namespace {

class Queue {
public:
  using Place = std::list<std::stop_source>::iterator;

  /// Never destroyed, since kernels may be launched by the destructors of globals.
  static Queue& instance() {
    static Queue* const queue = [] {
      // This comes after the driver has started, and so runs before it stops.
      std::ignore = std::atexit([] { instance().close(); });
      return new Queue;
    }();
    return *queue;
  }

  bool has_room() {
    constexpr std::size_t longest = 256;
    const std::scoped_lock lock(mutex_);
    return !is_closed_ && tasks_.size() < longest;
  }

  Place join(const std::stop_source& stop) {
    const std::scoped_lock lock(mutex_);
    return tasks_.insert(tasks_.end(), stop);
  }

  void await_turn(Place place, const std::stop_token& stop) {
    const long width = std::max(std::thread::hardware_concurrency() / 4, 1U);
    std::unique_lock lock(mutex_);
    if (!changed_.wait(lock, stop, [&] { return std::distance(tasks_.begin(), place) < width; }) ||
        stop.stop_requested())
      throw Error("it was cancelled");
  }

  void leave(Place place) {
    const std::scoped_lock lock(mutex_);
    tasks_.erase(place);
    changed_.notify_all();
  }

  void wait_for_all() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return tasks_.empty(); });
  }

private:
  /// What is nearly done is worth having on disk for the next run.
  void close() {
    if (is_forked())
      return;
    std::unique_lock lock(mutex_);
    is_closed_ = true;
    changed_.wait_for(lock, std::chrono::seconds(1), [this] { return tasks_.empty(); });
    std::list<std::stop_source> unfinished = tasks_;
    lock.unlock();
    for (std::stop_source& stop : unfinished)
      stop.request_stop();
    wait_for_all();
  }

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::list<std::stop_source> tasks_;
  bool is_closed_ = false;
};

} // namespace

BackgroundCompile::BackgroundCompile(Work work, Share share) {
  const auto place = Queue::instance().join(stop_);
  std::packaged_task<LoadedImage()> task([place, share, work = std::move(work), stop = stop_.get_token()] {
    if (share == Share::few_cores)
      Queue::instance().await_turn(place, stop);
    return work(stop);
  });
  result_ = task.get_future();
  try {
    std::thread([place, task = std::move(task), environment = Environment()]() mutable {
      pthread_setname_np(pthread_self(), "kiln-compile");
      environment.use_in_this_thread();
      task();
      Queue::instance().leave(place);
    }).detach();
  } catch (const std::system_error&) {
    // The result is then a broken promise.
    Queue::instance().leave(place);
  }
}

BackgroundCompile::~BackgroundCompile() {
  if (result_.valid() && !is_forked()) {
    stop_.request_stop();
    result_.wait();
  }
}

bool BackgroundCompile::has_room() { return Queue::instance().has_room(); }

void BackgroundCompile::wait_for_all() { Queue::instance().wait_for_all(); }

} // namespace kiln::detail

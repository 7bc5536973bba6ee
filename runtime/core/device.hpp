#pragma once

#include "core/context.hpp"
#include "core/globals.hpp"
#include "core/heap.hpp"
#include "core/host_functions.hpp"
#include "core/pool.hpp"
#include "jit/kernel_cache.hpp"
#include "profile/timeline.hpp"

#include <backends/backend.hpp>
#include <backends/fork.hpp>

#include <list>
#include <memory>
#include <mutex>
#include <vector>

namespace kiln::detail {

class StreamState;

/// What a device keeps for each thread that uses it.
struct ThreadState {
  std::shared_ptr<StreamState> stream;
  LaunchedKernels launched;
};

/// Its context and every public handle to something of its own share it. Nothing that it holds does.
class DeviceState : public std::enable_shared_from_this<DeviceState> {
public:
  DeviceState(std::unique_ptr<backend::Device> backend, std::shared_ptr<ContextState> context);
  DeviceState(const DeviceState&) = delete;
  DeviceState& operator=(const DeviceState&) = delete;
  ~DeviceState();

  Device handle();
  [[nodiscard]] ContextState& context() const { return *context_; }
  [[nodiscard]] backend::Device& backend() const { return *backend_; }
  /// With the limits that the context has lowered.
  [[nodiscard]] const backend::Description& description() const { return description_; }
  [[nodiscard]] bool is_cpu() const { return description_.target.isa == Isa::host; }
  [[nodiscard]] bool is_opencl() const { return description_.target.isa == Isa::spirv; }
  KernelCache& cache() { return cache_; }
  /// For kernels that are compiled while this device is current, for a target that none runs.
  KernelCache& foreign_cache() { return foreign_cache_; }
  Pool& pool() { return pool_; }
  GlobalStore& globals() { return globals_; }
  DeviceHeap& heap() { return heap_; }
  HostFunctions& host_functions() { return host_functions_; }
  Timeline& timeline() { return timeline_; }

  /// Dropping the last copy of the result waits for the stream.
  std::shared_ptr<StreamState> create_stream(std::unique_ptr<backend::Queue> queue);
  ThreadState& this_thread();
  /// The calling thread's.
  StreamState& default_stream() { return *this_thread().stream; }
  std::vector<std::shared_ptr<StreamState>> streams();
  /// Fills `fence` with all the work that is queued.
  void mark_work(Fence& fence);

  /// Waits for every stream, and throws the failure of one that this thread used last, that nobody holds
  /// any more, or that is `also`.
  void synchronize(const StreamState* also = nullptr);
  /// For destructors. A failure stays on its stream, and a driver's error comes again at the next call.
  void wait_quietly() noexcept;
  /// The same, and keeps what it takes to describe a failure of `kernel` once that is gone.
  void finish_with(const CompiledKernel& kernel) noexcept;

  /// Loading a module may wait for the kernels that are running. This says that it is safe to.
  bool can_load();

  /// For what a graph of the application's refers to, which may be launched at any time.
  void keep_for_good(std::shared_ptr<const void> resource);

  std::atomic<bool> has_shared_streams = false;

private:
  struct ThreadLink;
  void retire(StreamState& stream) noexcept;
  void forget(const StreamState& stream);

  std::shared_ptr<ContextState> context_;
  std::unique_ptr<backend::Device> backend_;
  backend::Description description_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<StreamState>> streams_;
  Timeline timeline_{*this};
  Pool pool_{*this};
  DeviceHeap heap_{*this};
  HostFunctions host_functions_;
  GlobalStore globals_{*this};
  KernelCache foreign_cache_;
  KernelCache cache_;
  std::set<std::shared_ptr<const void>> kept_;
  std::list<ThreadState> threads_;
};

} // namespace kiln::detail

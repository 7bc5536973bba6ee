#pragma once

#include "core/globals.hpp"
#include "core/heap.hpp"
#include "core/host_functions.hpp"
#include "jit/kernel_cache.hpp"

#include <backends/backend.hpp>

#include <memory>
#include <mutex>
#include <vector>

namespace kiln::detail {

class StreamState;

/// Never destroyed, so that a global Array can outlive `main`.
class DeviceState {
public:
  explicit DeviceState(std::unique_ptr<backend::Device> backend);

  [[nodiscard]] backend::Device& backend() const { return *backend_; }
  [[nodiscard]] const backend::Description& description() const { return description_; }
  KernelCache& cache() { return cache_; }
  AllocationIndex& allocations() { return allocations_; }
  GlobalStore& globals() { return globals_; }
  DeviceHeap& heap() { return heap_; }
  HostFunctions& host_functions() { return host_functions_; }

  /// Dropping the last copy of the result waits for the stream.
  std::shared_ptr<StreamState> create_stream();
  /// The calling thread's.
  StreamState& default_stream();

  /// Waits for every stream, and throws the failure of one that this thread used last, that nobody holds
  /// any more, or that is `also`.
  void synchronize(const StreamState* also = nullptr);
  /// For destructors. A failure stays on its stream, and a driver's error comes again at the next call.
  void wait_quietly() noexcept;
  /// The same, and keeps what it takes to describe a failure of `kernel` once that is gone.
  void finish_with(const CompiledKernel& kernel) noexcept;

private:
  std::vector<std::shared_ptr<StreamState>> streams();
  void retire(StreamState& stream) noexcept;
  void forget(const StreamState& stream);

  std::unique_ptr<backend::Device> backend_;
  const backend::Description& description_;
  KernelCache cache_;
  AllocationIndex allocations_;
  GlobalStore globals_{*this};
  DeviceHeap heap_{*this};
  HostFunctions host_functions_;
  std::mutex streams_mutex_;
  std::vector<std::shared_ptr<StreamState>> streams_;
};

} // namespace kiln::detail

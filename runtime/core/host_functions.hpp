#pragma once

#include <kiln/host_function.hpp>

#include <map>
#include <memory>
#include <mutex>

namespace kiln::detail {

/// One device's `HostFunction`s, by their tokens. A kernel never gives the host an address to call.
class HostFunctions {
public:
  void add(const void* token, HostHandler handler);
  void remove(const void* token);
  /// Throws `Error` for a token or sizes that no function has, and whatever the function throws.
  void call(const void* token, std::byte* bytes, std::size_t request_bytes, std::size_t reply_bytes);

private:
  std::mutex mutex_;
  std::map<const void*, std::shared_ptr<const HostHandler>> handlers_;
};

/// Throws `Error` in a forked child, and inside a host function, where using the device could wait for the
/// kernel that waits for it.
void refuse_misplaced_call();

} // namespace kiln::detail

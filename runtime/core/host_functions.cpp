#include "core/host_functions.hpp"

#include "core/allocation.hpp"
#include "core/device.hpp"

namespace kiln::detail {
namespace {

/// Never reset, since the threads that call host functions do nothing else.
thread_local bool calls_host_functions = false;

} // namespace

void attach(Allocation* token, HostHandler handler) {
  HostFunctions& functions = token->device.host_functions();
  functions.add(token->address, std::move(handler));
  token->attachment = {token->address, [&functions](const void* address) { functions.remove(address); }};
}

void HostFunctions::add(const void* token, HostHandler handler) {
  const std::scoped_lock lock(mutex_);
  handlers_[token] = std::make_shared<const HostHandler>(std::move(handler));
}

void HostFunctions::remove(const void* token) {
  // The function may hold Arrays, whose release comes back here.
  std::unique_lock lock(mutex_);
  const auto removed = handlers_.extract(token);
  lock.unlock();
}

void HostFunctions::call(const void* token, std::byte* bytes, std::size_t request_bytes,
                         std::size_t reply_bytes) {
  std::unique_lock lock(mutex_);
  const auto found = handlers_.find(token);
  if (found == handlers_.end())
    throw Error("it no longer exists, or belongs to another device");
  const std::shared_ptr<const HostHandler> handler = found->second;
  lock.unlock();
  if (handler->request_bytes != request_bytes || handler->reply_bytes != reply_bytes)
    throw Error(fmt::format("it takes {} bytes and returns {}, and the kernel's signature has {} and {}",
                            handler->request_bytes, handler->reply_bytes, request_bytes, reply_bytes));
  calls_host_functions = true;
  handler->call(bytes);
}

void refuse_misplaced_call() {
  refuse_if_forked();
  if (calls_host_functions)
    throw Error("a host function cannot use a device, since a kernel is waiting for it");
}

} // namespace kiln::detail

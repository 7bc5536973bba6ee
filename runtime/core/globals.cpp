#include "core/globals.hpp"

#include "core/device.hpp"
#include "core/device_choice.hpp"

#include <kiln/array.hpp>
#include <kiln/global.hpp>

namespace kiln::detail {

std::shared_ptr<Allocation> GlobalStore::current(Copy& copy, std::size_t bytes, std::string_view initial) {
  // It is another variable if a library was reloaded at the same address, or a header was edited.
  if (!copy.memory || copy.bytes != bytes || copy.initial != initial) {
    const std::shared_ptr<Allocation> memory(&device_.pool().take(bytes, Memory::device), kiln_release);
    if (initial.empty())
      fill_with_zeros(memory.get());
    else
      copy_into(memory.get(), initial.data());
    copy = {.bytes = bytes, .initial = std::string(initial), .memory = memory};
  }
  return copy.memory;
}

std::shared_ptr<Allocation> GlobalStore::of_host(const void* variable, std::size_t bytes) {
  refuse_misplaced_call();
  const std::scoped_lock lock(mutex_);
  return current(of_host_[variable], bytes, {static_cast<const char*>(variable), bytes});
}

std::shared_ptr<Allocation> GlobalStore::of_source(const std::shared_ptr<const SourceText>& source,
                                                   const DeviceGlobal& global) {
  refuse_misplaced_call();
  const std::scoped_lock lock(mutex_);
  std::erase_if(of_sources_, [](const auto& entry) { return entry.first.expired(); });
  return current(of_sources_[source][global.name], global.size, global.initial);
}

} // namespace kiln::detail

void kiln_set_global(const void* global, const void* value, kiln::size_t bytes) {
  using namespace kiln::detail;
  write(current_device().globals().of_host(global, bytes).get(), 0, bytes, value);
}

void kiln_get_global(const void* global, void* value, kiln::size_t bytes) {
  using namespace kiln::detail;
  read(current_device().globals().of_host(global, bytes).get(), 0, bytes, value);
}

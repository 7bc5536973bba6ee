#pragma once

#include "core/allocation.hpp"

#include <job/job.hpp>

#include <map>
#include <memory>
#include <mutex>

namespace kiln::detail {

/// The memory for each of `KernelInfo::globals`.
using Globals = std::vector<std::shared_ptr<Allocation>>;

/// One device's copy of each `kiln::Global`, made when it is first wanted.
class GlobalStore {
public:
  explicit GlobalStore(DeviceState& device) : device_(device) {}

  /// For a variable of the application, which holds its initial value.
  std::shared_ptr<Allocation> of_host(const void* variable, std::size_t bytes);
  /// It lasts as long as the source, or a kernel that uses it.
  std::shared_ptr<Allocation> of_source(const std::shared_ptr<const SourceText>& source,
                                        const DeviceGlobal& global);

private:
  struct Copy {
    std::size_t bytes = 0;
    std::string initial;
    std::shared_ptr<Allocation> memory;
  };
  std::shared_ptr<Allocation> current(Copy& copy, std::size_t bytes, std::string_view initial);

  DeviceState& device_;
  std::mutex mutex_;
  std::map<const void*, Copy> of_host_;
  std::map<std::weak_ptr<const SourceText>, std::map<std::string, Copy>, std::owner_less<>> of_sources_;
};

} // namespace kiln::detail

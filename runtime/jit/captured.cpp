#include "jit/captured.hpp"

#include <job/encoding.hpp>
#include <kiln/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

namespace kiln::detail {

CapturedKernel::CapturedKernel(const void* unit)
    : unit_(static_cast<EmbeddedUnit*>(const_cast<void*>(unit))) {
  if (!unit)
    throw CompileError(
        "this kernel was not captured: a function must be defined in the file that launches it, "
        "and kiln-c++ must compile that file (in CMake, list it in kiln_add_kernels)");
}

Hash CapturedKernel::key() const {
  const std::atomic_ref low(unit_->key.low);
  const std::atomic_ref high(unit_->key.high);
  if (const std::uint64_t known = low.load(std::memory_order_acquire); known != 0) [[likely]]
    return {.low = known, .high = high.load(std::memory_order_relaxed)};

  std::string parts;
  for (const EmbeddedUnit* unit : units()) {
    const EmbeddedHeader header = unit->header();
    parts += fmt::format("{} {}:", header.hash.low, header.hash.high);
    for (std::uint32_t index = 0; index < header.globals; ++index)
      parts += fmt::format("{},", unit->global(index));
  }
  const Hash key = hash_bytes(parts);
  high.store(key.high, std::memory_order_relaxed);
  low.store(key.low, std::memory_order_release);
  return key;
}

std::vector<const EmbeddedUnit*> CapturedKernel::units() const {
  std::vector<const EmbeddedUnit*> found{unit_};
  for (std::size_t next = 0; next < found.size(); ++next)
    for (std::uint32_t index = 0; index < found[next]->header().imports; ++index)
      if (const EmbeddedUnit* unit = found[next]->imported(index);
          unit && std::ranges::find(found, unit) == found.end())
        found.push_back(unit);
  // In an order that the tool can repeat for a bundle.
  std::ranges::sort(found.begin() + 1, found.end(), {},
                    [](const EmbeddedUnit* unit) { return unit->header().hash; });
  return found;
}

Job CapturedKernel::job(const Target& target, const Options& options) const {
  Job job{.kernel = decode<PortableKernel>(unit_->encoded()), .target = target, .options = options};
  for (const EmbeddedUnit* unit : units())
    if (unit != unit_)
      job.libraries.push_back(decode<PortableLibrary>(unit->encoded()));
  return job;
}

} // namespace kiln::detail

#include "jit/compiled_kernel.hpp"

#include "core/device.hpp"
#include "jit/images.hpp"

#include <algorithm>
#include <bitset>
#include <cstring>

namespace kiln::detail {

CompiledKernel::CompiledKernel(LoadedImage loaded, Target for_target, DeviceState* on_device)
    : LoadedImage(std::move(loaded)), target(std::move(for_target)), device(on_device) {
  image.dependencies = without_system(std::move(image.dependencies));
  // The driver has its own copy.
  std::string().swap(image.cubin);
  const ArgumentMap& map = image.info.arguments;
  for (const Field& field : map.fields)
    if (is_pointer_or_span(field.type) &&
        std::ranges::none_of(map.parameters, [&](const Parameter& parameter) {
          return parameter.offset == field.offset && is_pointer_or_span(parameter.type);
        }))
      inner_pointers.push_back(&field);
  if (device) {
    max_block_threads =
        std::min({program->max_block_threads(), image.info.max_threads,
                  static_cast<std::uint32_t>(device->description().limits[Limit::block_threads])});
    number = device->cache().enrol(*this);
  }
}

CompiledKernel::~CompiledKernel() {
  if (device) {
    device->finish_with(*this);
    device->cache().withdraw(*this);
  }
}

std::unique_ptr<const CompiledKernel> CompiledKernel::make_variant(const Job& job) const {
  try {
    LoadedImage loaded = obtain_image(job, device->context(), &device->backend());
    // A header may have been edited since this kernel was made.
    if (!first_changed(image.dependencies))
      return std::make_unique<const CompiledKernel>(std::move(loaded), target, device);
  } catch (const CompileError&) { // NOLINT(bugprone-empty-catch): without a compiler, this kernel will do
  }
  return nullptr;
}

const CompiledKernel& CompiledKernel::variant_for(const std::byte* arguments, const MakeJob& make_job) const {
  constexpr std::size_t most_variants = 8;
  const std::vector<std::uint32_t>& offsets = image.info.atomic_pointers;
  std::bitset<64> in_device_memory;
  for (std::size_t index = 0; index < std::min(offsets.size(), in_device_memory.size()); ++index) {
    const void* address = nullptr;
    std::memcpy(static_cast<void*>(&address), arguments + offsets[index], sizeof address);
    device->context().allocations.visit(address, [&](const Allocation& allocation) {
      in_device_memory[index] = &allocation.device == device && allocation.kind() == Memory::device;
    });
  }
  if (in_device_memory.none())
    return *this;

  const std::scoped_lock lock(variants_mutex_);
  auto found = variants_.find(in_device_memory.to_ullong());
  if (found == variants_.end() && variants_.size() < most_variants) {
    refuse_misplaced_call();
    Job job = make_job();
    job.facts.constants = image.info.constants;
    for (std::size_t index = 0; index < in_device_memory.size(); ++index)
      if (in_device_memory[index])
        job.facts.device_memory.push_back(offsets[index]);
    found = variants_.emplace(in_device_memory.to_ullong(), make_variant(job)).first;
  }
  return found != variants_.end() && found->second ? *found->second : *this;
}

} // namespace kiln::detail

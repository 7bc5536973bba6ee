#include "variants/required.hpp"

#include "core/device.hpp"
#include "core/per_thread.hpp"
#include "jit/images.hpp"

#include <cstring>

namespace kiln::detail {
namespace {

/// An address would differ in the next run, and `long double` has bytes that mean nothing.
void add_values(const Field& field, const std::byte* block, std::vector<KnownBits>& values) {
  const Layout& layout = field.type.value;
  if (layout.kind == Kind::pointer || (layout.kind == Kind::floating_point && layout.size > sizeof(double)))
    return;
  const std::uint32_t size = std::min<std::uint32_t>(layout.size, sizeof(std::uint64_t));
  for (std::uint32_t within = 0; size != 0 && within + size <= layout.size * field.count; within += size)
    if (layout.kind != Kind::span || within % layout.size != 0) {
      KnownBits& value = values.emplace_back(field.offset + within, size, KnownBits::whole(size), 0);
      std::memcpy(&value.bits, block + value.offset, size);
    }
}

} // namespace

RequiredVariants::RequiredVariants(const CompiledKernel& general)
    : general_(general),
      always_apply_(!general.image.info.atomic_pointers.empty() ||
                    std::ranges::any_of(general.image.info.arguments.fields, &Field::is_constant)) {}

void RequiredVariants::read(const std::byte* block, std::span<const ArgumentView> arguments, Key& key) const {
  key.device_memory.clear();
  key.values.clear();
  const KernelInfo& info = general_.image.info;
  for (const std::uint32_t offset : info.atomic_pointers) {
    const void* address = nullptr;
    std::memcpy(static_cast<void*>(&address), block + offset, sizeof address);
    general_.device->context().allocations.visit(address, [&](const Allocation& allocation) {
      if (&allocation.device == general_.device && allocation.kind() == Memory::device)
        key.device_memory.push_back(offset);
    });
  }
  const Signature& parameters = info.arguments.parameters;
  for (const Field& field : info.arguments.fields) {
    const std::size_t position =
        std::ranges::upper_bound(parameters, field.offset, {}, &Parameter::offset) - parameters.begin();
    if (field.is_constant || (position > 0 && arguments[position - 1].type->is_constant))
      add_values(field, block, key.values);
  }
}

std::shared_ptr<const CompiledKernel> RequiredVariants::make(const Key& key, const MakeJob& make_job) const {
  Job job = general_.job_for_variant(make_job);
  job.facts.device_memory = key.device_memory;
  job.facts.values = key.values;
  try {
    LoadedImage loaded = obtain_image(job, general_.device->context(), &general_.device->backend());
    if (general_.accepts_variant(loaded))
      return std::make_shared<const CompiledKernel>(std::move(loaded), general_.target, general_.device);
  } catch (const CompileError&) {
    // Without a compiler, the general kernel will do.
    return nullptr;
  }
  return nullptr;
}

std::shared_ptr<const CompiledKernel> RequiredVariants::find(const std::byte* block,
                                                             std::span<const ArgumentView> arguments,
                                                             const MakeJob& make_job, bool may_load) {
  constexpr std::size_t most = 256;
  Key& key = this_threads<Key>();
  read(block, arguments, key);
  if (general_.is_edited || (key.device_memory.empty() && key.values.empty()))
    return nullptr;

  // Released after the lock, since unloading waits for the device.
  std::shared_ptr<const CompiledKernel> evicted;
  const std::scoped_lock lock(mutex_);
  auto found = entries_.find(key);
  if (found == entries_.end()) {
    if (!may_load)
      return nullptr;
    if (entries_.size() >= most)
      evicted = entries_
                    .extract(std::ranges::min_element(
                        entries_, {}, [](const auto& entry) { return entry.second.last_use; }))
                    .mapped()
                    .kernel;
    found = entries_.emplace(key, Entry{.kernel = make(key, make_job)}).first;
  }
  found->second.last_use = ++uses_;
  return found->second.kernel;
}

std::vector<std::shared_ptr<const CompiledKernel>> RequiredVariants::all() const {
  std::vector<std::shared_ptr<const CompiledKernel>> kernels;
  const std::scoped_lock lock(mutex_);
  for (const auto& [key, entry] : entries_)
    if (entry.kernel)
      kernels.push_back(entry.kernel);
  return kernels;
}

} // namespace kiln::detail

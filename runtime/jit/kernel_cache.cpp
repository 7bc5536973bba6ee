#include "jit/kernel_cache.hpp"

#include "core/device.hpp"
#include "jit/images.hpp"

#include <job/environment.hpp>

#include <algorithm>

namespace kiln::detail {

std::shared_ptr<KernelCache::Entry> KernelCache::entry_for(const Hash& key) {
  // Released after the lock, since unloading waits for the device.
  std::vector<std::shared_ptr<Entry>> evicted;
  const std::scoped_lock lock(mutex_);
  if (!entries_.contains(key)) {
    const std::size_t most = std::max(number_setting("KILN_MAX_KERNELS", 2048), 1U);
    if (entries_.size() >= most) {
      // A quarter goes at once, so that threads seldom have to look their kernels up again.
      std::vector<std::pair<std::uint64_t, Hash>> by_use;
      by_use.reserve(entries_.size());
      for (const auto& [other, entry] : entries_)
        by_use.emplace_back(entry->last_use, other);
      std::ranges::sort(by_use);
      by_use.resize(entries_.size() - (most * 3 / 4));
      for (const auto& [use, other] : by_use)
        evicted.push_back(std::move(entries_.extract(other).mapped()));
      ++evictions_;
    }
    entries_[key] = std::make_shared<Entry>();
  }
  const std::shared_ptr<Entry>& entry = entries_[key];
  entry->last_use = ++uses_;
  return entry;
}

// Only a compile tells which constants a kernel reads, so its key can hold their values only after one.
KernelCache::Lookup KernelCache::get(const Hash& key, const MakeJob& make_job) {
  Lookup untuned = get_with(key, make_job, {});
  if (!device_)
    return untuned;
  Facts facts{.constants = untuned.kernel->image.info.constants};
  for (Constant& constant : facts.constants)
    constant.value = resolve(constant, *device_);
  if (facts.constants == untuned.kernel->image.info.constants)
    return untuned;
  return get_with(hash_bytes(key.hex() + facts.description()), make_job, facts.constants);
}

KernelCache::Lookup KernelCache::get_with(const Hash& key, const MakeJob& make_job,
                                          const std::vector<Constant>& constants) {
  refuse_misplaced_call();
  if (device_)
    device_->backend().refuse_after_fault();
  const std::shared_ptr<Entry> entry = entry_for(key);
  const std::scoped_lock lock(entry->making);
  if (entry->kernel && !first_changed(entry->kernel->image.dependencies))
    return {.kernel = entry->kernel, .is_hit = true};
  Job job = make_job();
  job.facts.constants = constants;
  if (device_)
    job.limits = device_->description().limits;
  entry->kernel = std::make_shared<const CompiledKernel>(
      device_ ? look_ahead_.obtain(job, context_, device_->backend()) : obtain_image(job, context_, nullptr),
      job.target, device_);
  return {.kernel = entry->kernel, .is_hit = !entry->kernel->was_compiled};
}

const CompiledKernel& KernelCache::get_for_launch(const Hash& key, const MakeJob& make_job) {
  LaunchedKernels& launched = device_->this_thread().launched;
  if (const std::uint64_t changes = evictions_.load(std::memory_order_relaxed) + context_.tuning.changes();
      launched.changes != changes) [[unlikely]] {
    launched.changes = changes;
    launched.last = nullptr;
    launched.kernels.clear();
  }
  if (!launched.last || launched.last->first != key) [[unlikely]] {
    const auto found = launched.kernels.find(key);
    launched.last =
        &*(found != launched.kernels.end() ? found
                                           : launched.kernels.emplace(key, get(key, make_job).kernel).first);
  }
  return *launched.last->second;
}

std::uint32_t KernelCache::enrol(const CompiledKernel& kernel) {
  compiles_ += kernel.was_compiled && !kernel.facts.launch ? 1 : 0;
  const std::scoped_lock lock(mutex_);
  enrolled_[++last_number_] = &kernel;
  return last_number_;
}

void KernelCache::withdraw(const CompiledKernel& kernel) {
  const std::scoped_lock lock(mutex_);
  enrolled_.erase(kernel.number);
  with_variants_.erase(kernel.number);
}

void KernelCache::note_variants(const CompiledKernel& kernel) {
  const std::scoped_lock lock(mutex_);
  with_variants_[kernel.number] = kernel.weak_from_this();
}

std::vector<std::shared_ptr<const CompiledKernel>> KernelCache::with_variants() const {
  std::vector<std::shared_ptr<const CompiledKernel>> kernels;
  const std::scoped_lock lock(mutex_);
  for (const auto& [number, kernel] : with_variants_)
    if (std::shared_ptr<const CompiledKernel> alive = kernel.lock())
      kernels.push_back(std::move(alive));
  return kernels;
}

std::optional<KernelInfo> KernelCache::info_of(std::uint32_t number) const {
  const std::scoped_lock lock(mutex_);
  const auto found = enrolled_.find(number);
  return found == enrolled_.end() ? std::nullopt : std::optional(found->second->image.info);
}

} // namespace kiln::detail

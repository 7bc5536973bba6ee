#include "variants/automatic.hpp"

#include "core/device.hpp"
#include "jit/images.hpp"
#include "variants/remembered.hpp"

#include <fmt/core.h>

namespace kiln::detail {
namespace {

std::uint64_t resident_threads(const DeviceState* device) {
  return device && !device->is_cpu() ? device->description().limits[Limit::multiprocessors] *
                                           device->description().limits[Limit::multiprocessor_threads]
                                     : 0;
}

bool can_run(const CompiledKernel& kernel, const Geometry& geometry) {
  return geometry.block_threads() <= kernel.max_block_threads;
}

std::uint32_t scratch_bytes(const CompiledKernel& kernel) {
  return kernel.resources().value_or(Resources{}).scratch_bytes;
}

} // namespace

AutomaticVariants::AutomaticVariants(const CompiledKernel& general)
    : general_(general), probe_(general.image.info, general.facts, resident_threads(general.device)) {}

const CompiledKernel& AutomaticVariants::choose(const LaunchView& launch, const MakeJob& make_job,
                                                bool is_captured) {
  std::array<std::uint64_t, Probe::most_words> room; // NOLINT(*-member-init): a launch fills what it uses
  const std::span<const std::uint64_t> words = probe_.read(launch, room);
  const std::size_t count = count_.load(std::memory_order_acquire);
  bool is_matched = false;
  for (const std::unique_ptr<Slot>& slot : std::span(slots_).first(count)) {
    if (!slot->pattern.matches(words))
      continue;
    is_matched = true;
    if (slot->state == State::pending && !is_captured) [[unlikely]]
      if (const std::unique_lock lock(mutex_, std::try_to_lock); lock)
        load_if_finished(*slot);
    if (slot->state == State::ready && can_run(*slot->kernel, launch.geometry)) [[likely]]
      return *slot->kernel;
  }
  if (is_matched || is_captured || count == most_slots)
    return general_;

  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || count_ != count)
    return general_;
  if (const CompiledKernel* recalled = recall(words, make_job))
    return can_run(*recalled, launch.geometry) ? *recalled : general_;
  if (count_ == count)
    observe(words, launch.geometry, make_job);
  return general_;
}

Job AutomaticVariants::job_for(const Pattern& pattern, const MakeJob& make_job) const {
  Job job = general_.job_for_variant(make_job);
  probe_.add_facts(pattern, job.facts);
  return job;
}

void AutomaticVariants::add(std::unique_ptr<Slot> slot) {
  slots_[count_] = std::move(slot);
  ++count_;
}

const CompiledKernel* AutomaticVariants::recall(std::span<const std::uint64_t> words,
                                                const MakeJob& make_job) {
  DeviceState& device = *general_.device;
  if (!remembered_)
    remembered_ = general_.disk_key && !general_.was_compiled
                      ? remembered_patterns(device.context().cache(), *general_.disk_key, probe_.size())
                      : std::vector<Pattern>();
  const auto found =
      std::ranges::find_if(*remembered_, [&](const Pattern& pattern) { return pattern.matches(words); });
  if (found == remembered_->end() || !device.can_load())
    return nullptr;
  auto slot = std::make_unique<Slot>();
  slot->pattern = std::move(*found);
  remembered_->erase(found);
  try {
    install(*slot, obtain_image(job_for(slot->pattern, make_job), device.context(), &device.backend(),
                                {.compiles = false}));
  } catch (const Error&) {
    return nullptr;
  }
  const CompiledKernel* kernel = slot->state == State::ready ? slot->kernel.get() : nullptr;
  add(std::move(slot));
  return kernel;
}

void AutomaticVariants::observe(std::span<const std::uint64_t> words, const Geometry& geometry,
                                const MakeJob& make_job) {
  std::vector<const Pattern*> earlier;
  for (const std::unique_ptr<Slot>& slot : std::span(slots_).first(count_))
    earlier.push_back(&slot->pattern);
  const auto [x, y, z] = geometry.threads;
  const std::optional<Pattern> pattern = history_.add(probe_, probe_.exactly(words), x * y * z, earlier);
  if (!pattern || !BackgroundCompile::has_room())
    return;
  auto slot = std::make_unique<Slot>();
  slot->pattern = *pattern;
  // The device outlives this kernel, which outlives the work.
  slot->compile.emplace([job = job_for(*pattern, make_job), pattern = *pattern, key = general_.disk_key,
                         device = general_.device](const std::stop_token& stop) {
    LoadedImage loaded =
        obtain_image(job, device->context(), &device->backend(), {.loads = false, .stop = stop});
    if (key)
      remember_pattern(device->context().cache(), *key, pattern);
    return loaded;
  });
  add(std::move(slot));
  general_.device->cache().note_variants(general_);
}

void AutomaticVariants::load_if_finished(Slot& slot) {
  if (slot.state != State::pending || !slot.compile || !slot.compile->is_done())
    return;
  if (patience_ > 1) {
    --patience_;
    return;
  }
  patience_ = 0;
  DeviceState& device = *general_.device;
  try {
    if (!device.can_load()) {
      // A prime, so as not to fall in step with the application's own rhythm.
      patience_ = 13;
      return;
    }
    LoadedImage loaded = slot.compile->take();
    loaded.program = device.backend().load(loaded.image);
    install(slot, std::move(loaded));
  } catch (const std::exception& cause) {
    slot.state = State::useless;
    if (device.context().logs_compiles())
      device.context().log(fmt::format("has no variant of {}: {}", general_.image.info.name, cause.what()));
  }
}

void AutomaticVariants::install(Slot& slot, LoadedImage loaded) {
  const bool is_accepted = general_.accepts_variant(loaded);
  slot.kernel = std::make_shared<const CompiledKernel>(std::move(loaded), general_.target, general_.device);
  slot.state =
      is_accepted && scratch_bytes(*slot.kernel) <= scratch_bytes(general_) ? State::ready : State::useless;
}

void AutomaticVariants::load_finished() {
  const std::scoped_lock lock(mutex_);
  patience_ = 0;
  for (const std::unique_ptr<Slot>& slot : std::span(slots_).first(count_))
    load_if_finished(*slot);
}

void AutomaticVariants::list(std::vector<Variant>& variants) const {
  const std::scoped_lock lock(mutex_);
  for (const std::unique_ptr<Slot>& slot : std::span(slots_).first(count_))
    if (slot->kernel)
      variants.emplace_back(slot->kernel->as_variant()).is_rejected = slot->state == State::useless;
}

} // namespace kiln::detail

#include "jit/look_ahead.hpp"

#include "jit/images.hpp"

#include <job/encoding.hpp>
#include <job/environment.hpp>
#include <kiln/error.hpp>

#include <algorithm>
#include <thread>

namespace kiln::detail {
namespace {

/// Other kernels are asked for by more than a name that a listing gives.
bool can_be_foreseen(const Job& job) {
  const auto* kernel = std::get_if<SourceKernel>(&job.kernel);
  return kernel && kernel->source.is_cuda_or_hip() && kernel->types.empty() && job.facts.constants.empty();
}

Job renamed(Job job, std::string name) {
  std::get<SourceKernel>(job.kernel).name = std::move(name);
  return job;
}

/// Nothing if it failed, which the caller's own compile will then report, or if a header has changed since.
std::optional<LoadedImage> result_of(BackgroundCompile& compile) try {
  LoadedImage ready = compile.take();
  return first_changed(ready.image.dependencies) ? std::nullopt : std::optional(std::move(ready));
} catch (const std::exception&) {
  return std::nullopt;
}

} // namespace

LoadedImage LookAhead::obtain(const Job& job, ContextState& context, backend::Device& device) {
  if (!can_be_foreseen(job) || are_images_watched())
    return obtain_image(job, context, &device);
  const Hash family = hash_bytes(encode(renamed(job, "")) + search_settings());
  if (const Compiles::node_type started = note_request(family, job, context, device))
    if (std::optional<LoadedImage> ready = result_of(started.mapped())) {
      ready->program = device.load(ready->image);
      return std::move(*ready);
    }
  LoadedImage loaded = obtain_image(job, context, &device);
  const std::scoped_lock lock(mutex_);
  family_.is_cold |= loaded.was_compiled && family_.key == family;
  return loaded;
}

LookAhead::Compiles::node_type LookAhead::note_request(const Hash& family, const Job& job,
                                                       ContextState& context, backend::Device& device) {
  const std::scoped_lock lock(mutex_);
  Compiles::node_type started = compiles_.extract({family, job.name()});
  if (family_.key != family) {
    family_ = {.key = family};
    std::erase_if(compiles_, [](const auto& compile) { return compile.second.is_done(); });
  }
  ++family_.requests;
  if (const bool is_new = family_.seen.insert(job.name()).second; family_.is_cold && (is_new || started))
    start_more(job, context, device);
  return started;
}

void LookAhead::start_more(const Job& job, ContextState& context, backend::Device& device) {
  if (!family_.names)
    try {
      family_.names.emplace();
      for (KernelInfo& kernel : obtain_listing(*job.source(), context, nullptr).kernels)
        family_.names->push_back(std::move(kernel.name));
    } catch (const Error&) {
      return;
    }
  std::vector<std::string>& names = *family_.names;
  const auto asked = std::ranges::find(names, job.name());
  if (asked == names.end())
    return;
  std::ranges::rotate(names, asked);

  // This bounds the waste where the guess is wrong.
  constexpr std::size_t starts_for_each_request = 3;
  const long cores = std::thread::hardware_concurrency();
  long busy =
      1 + std::ranges::count_if(compiles_, [](const auto& compile) { return !compile.second.is_done(); });
  for (const std::string& name : names) {
    if (busy >= cores || family_.starts >= starts_for_each_request * family_.requests ||
        !BackgroundCompile::has_room())
      return;
    if (!family_.seen.insert(name).second)
      continue;
    compiles_.try_emplace(
        {family_.key, name},
        [next = renamed(job, name), &context, &device](const std::stop_token& stop) {
          return obtain_image(next, context, &device, {.loads = false, .stop = stop});
        },
        BackgroundCompile::Share::all_cores);
    ++family_.starts;
    ++busy;
  }
}

} // namespace kiln::detail

#include <kiln/kernel.hpp>

#include "core/allocation.hpp"
#include "core/device.hpp"
#include "core/launch.hpp"
#include "core/per_thread.hpp"
#include "jit/compiler.hpp"
#include "jit/images.hpp"

#include <fmt/format.h>

namespace kiln {
namespace {

const detail::Allocation& find_global(const detail::BoundKernel& kernel, std::string_view name,
                                      std::optional<std::size_t> bytes = {}) {
  const KernelInfo& info = kernel.compiled->image.info;
  if (!kernel.compiled->device)
    throw DeviceError(fmt::format("{} was compiled for {}, and there is no such device", info.name,
                                  kernel.compiled->target.id()));
  std::vector<std::string_view> names;
  for (const DeviceGlobal& global : info.globals) {
    if (global.name == name && bytes && global.size != *bytes)
      throw Error(fmt::format("the global '{}' has {} bytes, and not {}", name, global.size, *bytes));
    if (global.name == name)
      return *kernel.globals[names.size()];
    names.emplace_back(global.name);
  }
  throw Error(fmt::format("{} uses no global '{}'; it uses [{}]", info.name, name, fmt::join(names, ", ")));
}

} // namespace

void Kernel::launch_views(const Shape& shape, std::span<const detail::ArgumentView> args) const {
  detail::launch_kernel(*bound_->compiled, bound_->make_job, shape, args, bound_->functor.get(),
                        bound_->globals);
}

void Kernel::launch(const Shape& shape, std::span<const Arg> args) const {
  auto& views = detail::this_threads<std::vector<detail::ArgumentView>>();
  views.clear();
  for (const Arg& arg : args)
    views.push_back(arg.view());
  launch_views(shape, views);
}

void Kernel::write_global(std::string_view name, const void* value, std::size_t bytes) const {
  detail::write(&find_global(*bound_, name, bytes), 0, bytes, value);
}

void Kernel::read_global(std::string_view name, void* value, std::size_t bytes) const {
  detail::read(&find_global(*bound_, name, bytes), 0, bytes, value);
}

Span<std::byte> Kernel::global(std::string_view name) const {
  const detail::Allocation& memory = find_global(*bound_, name);
  return {static_cast<std::byte*>(memory.address), memory.bytes};
}

const Signature& Kernel::signature() const { return bound_->compiled->image.info.arguments.parameters; }
const std::string& Kernel::name() const { return bound_->compiled->image.info.name; }
const std::string& Kernel::symbol() const { return bound_->compiled->image.info.symbol; }
std::string Kernel::target() const { return bound_->compiled->target.id(); }
const std::string& Kernel::image() const { return bound_->compiled->image.code; }
Services Kernel::uses() const { return bound_->compiled->image.info.services; }
std::optional<Resources> Kernel::resources() const { return bound_->compiled->resources(); }

std::vector<Variant> Kernel::variants() const {
  std::vector<Variant> list;
  bound_->compiled->list_variants(list);
  return list;
}

std::vector<Stage> Kernel::stages() const {
  Job job = bound_->compiled->job_for_variant(bound_->make_job);
  job.keeps_stages = true;

  return detail::compile_in_worker(job, bound_->home->context()).stages;
}

Kernel Kernel::with_image(const std::string& path) const {
  detail::refuse_misplaced_call();
  const detail::CompiledKernel& original = *bound_->compiled;
  detail::BoundKernel edited = *bound_;
  edited.compiled = std::make_shared<const detail::CompiledKernel>(
      detail::load_edited(original.image, path, original.device ? &original.device->backend() : nullptr),
      original.target, original.device);
  return {std::make_shared<const detail::BoundKernel>(std::move(edited)), cache_hit_};
}

double Kernel::compile_milliseconds() const { return bound_->compiled->milliseconds; }

} // namespace kiln

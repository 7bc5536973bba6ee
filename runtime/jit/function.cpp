// From a request for a kernel to the cache that should hold it, its key there, and the job that makes it.
#include <kiln/function.hpp>

#include "core/access.hpp"
#include "core/device.hpp"
#include "core/device_choice.hpp"
#include "core/launch.hpp"
#include "core/stream.hpp"
#include "jit/captured.hpp"
#include "jit/compiler.hpp"
#include "jit/images.hpp"

#include <job/encoding.hpp>

#include <fmt/core.h>

namespace kiln::detail {
namespace {

struct Destination {
  DeviceState* home = nullptr;
  KernelCache* cache = nullptr;
  Target target;
};

Destination on(DeviceState& device) {
  return {.home = &device, .cache = &device.cache(), .target = device.description().target};
}

Destination destination_for(Vendor vendor, const Options& options) {
  const Isa pinned = vendor == Vendor::amd ? Isa::gcn : Isa::ptx;
  const char* caller = vendor == Vendor::amd ? "hipfunction" : "cufunction";
  if (options.target.empty()) {
    if (DeviceState* device = vendor == Vendor::any
                                  ? &current_device()
                                  : find_suitable([&](const Target& own) { return own.isa == pinned; }))
      return on(*device);
    throw DeviceError(fmt::format(
        "{} found no {} to run on; to compile without one, set .target, as in {{.target = \"{}\"}}", caller,
        vendor == Vendor::amd ? "AMD GPU" : "NVIDIA GPU", vendor == Vendor::amd ? "gfx90a" : "sm_90"));
  }
  const Target target = Target::parse(options.target);
  if (vendor != Vendor::any && target.isa != pinned)
    throw CompileError(
        fmt::format("{} cannot compile for '{}', which is not that vendor's", caller, options.target));

  DeviceState* device = find_suitable([&](const Target& own) { return own.runs(target); });
  return {.home = device ? device : &current_device(),
          .cache = device ? &device->cache() : &current_device().foreign_cache(),
          .target = target};
}

/// Default options leave the key as it is, so that `launch` need not hash anything.
Hash key_of(const Hash& kernel, const Options& options) {
  if (options == Options{})
    return kernel;
  return hash_bytes(fmt::format("{} {} {}", kernel.low, kernel.high, encode(options)));
}

/// The owner of each `DeviceGlobal::origin`: the units come first, and then the sources.
Globals bind_globals(const CompiledKernel& kernel, const std::vector<const EmbeddedUnit*>& units,
                     const std::vector<Source>& sources) {
  Globals globals;
  if (!kernel.device)
    return globals;
  GlobalStore& store = kernel.device->globals();
  for (const DeviceGlobal& global : kernel.image.info.globals)
    globals.push_back(global.origin < units.size()
                          ? store.of_host(units[global.origin]->global(global.index), global.size)
                          : store.of_source(SourceText::of(sources[global.origin - units.size()]), global));
  return globals;
}

Job source_job(const Source& source, std::string_view name, const TypeNames& types, const Target& target,
               const Options& options) {
  return {
      .kernel =
          SourceKernel{.source = *SourceText::of(source), .name = std::string(name), .types = types.names},
      .target = target,
      .options = options};
}

DeviceFunction as_device_function(Job job) {
  job.target =
      job.options.target.empty() ? current_device().description().target : Target::parse(job.options.target);
  job.is_device_function = true;
  Image image = compile_in_worker(job, current_device().context());
  return {.symbol = std::move(image.info.symbol), .target = job.target.id(), .code = std::move(image.code)};
}

} // namespace

DeviceFunction compile_device_function(const void* captured, const Options& options) {
  return as_device_function(CapturedKernel(captured).job({}, options));
}

Kernel compile(Vendor vendor, const void* captured, std::shared_ptr<const void> functor,
               const Options& options) {
  const CapturedKernel wanted(captured);
  const Destination destination = destination_for(vendor, options);
  const MakeJob make_job = [wanted, target = destination.target, options] {
    return wanted.job(target, options);
  };
  const auto [kernel, is_hit] = destination.cache->get(key_of(wanted.key(), options), make_job);
  return Access::kernel(std::make_shared<const BoundKernel>(
                            destination.home->shared_from_this(), kernel, make_job, std::move(functor),
                            bind_globals(*kernel, wanted.units(), options.link)),
                        is_hit);
}

Kernel compile(Vendor vendor, const Source& source, std::string_view name, const TypeNames& types,
               const Options& options) {
  const Destination destination = destination_for(vendor, options);
  const MakeJob make_job = [source, name = std::string(name), types, target = destination.target, options] {
    return source_job(source, name, types, target, options);
  };
  const auto [kernel, is_hit] = destination.cache->get(hash_bytes(encode(make_job())), make_job);
  std::vector<Source> sources = options.link;
  sources.insert(sources.begin(), source);
  return Access::kernel(std::make_shared<const BoundKernel>(destination.home->shared_from_this(), kernel,
                                                            make_job, nullptr,
                                                            bind_globals(*kernel, {}, sources)),
                        is_hit);
}

void launch(const Shape& shape, const void* captured, const void* functor,
            std::span<const ArgumentView> args) {
  const CapturedKernel wanted(captured);
  DeviceState& device = shape.stream ? Access::state(*shape.stream).device() : current_device();
  const auto job = [&] { return wanted.job(device.description().target, {}); };
  const MakeJob make_job = std::ref(job);
  const CompiledKernel& kernel = device.cache().get_for_launch(wanted.key(), make_job);
  if (!kernel.image.info.globals.empty()) [[unlikely]]
    std::call_once(kernel.binds_globals, [&] { kernel.globals = bind_globals(kernel, wanted.units(), {}); });
  launch_kernel(kernel, make_job, shape, args, functor, kernel.globals);
}

} // namespace kiln::detail

kiln::DeviceFunction kiln::device_function(const Source& source, std::string_view name,
                                           const TypeNames& types, const Options& options) {
  return detail::as_device_function(detail::source_job(source, name, types, {}, options));
}

std::vector<std::string> kiln::Source::kernels() const {
  detail::refuse_misplaced_call();
  detail::DeviceState& device = detail::current_device();
  std::vector<std::string> names;
  for (KernelInfo& kernel :
       detail::obtain_listing(*text_, device.context(), text_->is_opencl() ? &device.backend() : nullptr)
           .kernels)
    names.push_back(std::move(kernel.name));
  return names;
}

// From a request for a kernel to the cache that should hold it, its key there, and the job that makes it.
#include <kiln/function.hpp>

#include "core/access.hpp"
#include "core/device.hpp"
#include "core/device_choice.hpp"
#include "core/launch.hpp"
#include "core/stream.hpp"

#include <job/encoding.hpp>

#include <fmt/core.h>

#include <cctype>
#include <cstdlib>
#include <cstring>

namespace kiln {
namespace detail {
namespace {

struct Destination {
  KernelCache* cache;
  Target target;
};

Destination on(DeviceState& device) {
  return {.cache = &device.cache(), .target = device.description().target};
}

/// A driver assembles PTX for any later chip, except that a suffix such as sm_90a's pins it to one.
bool can_run(const Target& device, const Target& image) {
  const auto number = [](const Target& target) {
    return std::strtoul(target.processor.c_str() + std::strlen("sm_"), nullptr, 10);
  };
  if (image.isa != Isa::ptx)
    return device.processor == image.processor;
  return std::isdigit(static_cast<unsigned char>(image.processor.back())) ? number(image) <= number(device)
                                                                          : number(image) == number(device);
}

Destination destination_for(Vendor vendor, const Options& options) {
  const Isa pinned = vendor == Vendor::amd ? Isa::gcn : Isa::ptx;
  const char* caller = vendor == Vendor::amd ? "hipfunction" : "cufunction";
  if (options.target.empty()) {
    if (DeviceState* device = vendor == Vendor::any ? &current_device() : device_for(pinned))
      return on(*device);
    throw DeviceError(fmt::format(
        "{} found no {} to run on; to compile without one, set .target, as in {{.target = \"{}\"}}", caller,
        vendor == Vendor::amd ? "AMD GPU that Kiln can drive" : "NVIDIA GPU",
        vendor == Vendor::amd ? "gfx90a" : "sm_90"));
  }
  const Target target = Target::parse(options.target);
  if (vendor != Vendor::any && target.isa != pinned)
    throw CompileError(
        fmt::format("{} cannot compile for '{}', which is not that vendor's", caller, options.target));
  static auto* const without_device = new KernelCache(nullptr);
  DeviceState* device = device_for(target.isa);
  return {.cache =
              device && can_run(device->description().target, target) ? &device->cache() : without_device,
          .target = target};
}

/// Default options leave the key as it is, so that `launch` need not hash anything.
Hash key_of(const Hash& kernel, const Options& options) {
  if (options == Options{})
    return kernel;
  return hash_bytes(fmt::format("{} {} {}", kernel.low, kernel.high, encode(options)));
}

void require_captured(const char* captured) {
  if (!captured)
    throw CompileError(
        "this kernel was not captured: a function must be defined in the file that launches it, "
        "and kiln-c++ must compile that file (in CMake, list it in kiln_add_kernels)");
}

} // namespace

Kernel compile(Vendor vendor, const char* captured, std::shared_ptr<const void> functor,
               const Options& options) {
  require_captured(captured);
  const Destination destination = destination_for(vendor, options);
  const auto [kernel, is_hit] = destination.cache->get(key_of(embedded_hash(captured), options), [&] {
    return Job{.kernel = embedded_kernel(captured), .target = destination.target, .options = options};
  });
  return Access::kernel(*kernel, std::move(functor), is_hit);
}

Kernel compile(Vendor vendor, const Source& source, std::string_view name, const TypeNames& types,
               const Options& options) {
  const Destination destination = destination_for(vendor, options);
  const SourceKernel wanted{.source = Access::text(source), .name = std::string(name), .types = types.names};
  const auto [kernel, is_hit] = destination.cache->get(key_of(hash_bytes(encode(wanted)), options), [&] {
    return Job{.kernel = wanted, .target = destination.target, .options = options};
  });
  return Access::kernel(*kernel, nullptr, is_hit);
}

void launch(const Shape& shape, const char* captured, const void* functor,
            std::span<const ArgumentView> args) {
  require_captured(captured);
  DeviceState& device = shape.stream ? Access::state(*shape.stream).device() : current_device();
  const KernelCache::Lookup lookup = device.cache().get(embedded_hash(captured), [captured, &device] {
    return Job{.kernel = embedded_kernel(captured), .target = device.description().target, .options = {}};
  });
  launch_kernel(*lookup.kernel, shape, functor, args);
}

} // namespace detail

Source::Source(SourceText text) : text_(std::make_shared<const SourceText>(std::move(text))) {}

Source Source::file(const std::string& path, SourceOptions options) {
  return Source(SourceText::from_file(path, std::move(options)));
}

Source Source::text(std::string code, SourceOptions options) {
  return Source(SourceText::from_text(std::move(code), std::move(options)));
}

} // namespace kiln

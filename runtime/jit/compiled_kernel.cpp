#include "jit/compiled_kernel.hpp"

#include "core/device.hpp"

#include <algorithm>
#include <bit>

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
    constexpr std::uint32_t usual_block = 256;
    preferred_block_threads =
        std::bit_floor(program->fullest_block(std::min(usual_block, max_block_threads)));
    number = device->cache().enrol(*this);
  }
}

CompiledKernel::~CompiledKernel() {
  if (device) {
    device->finish_with(*this);
    device->cache().withdraw(*this);
  }
}

std::optional<Resources> CompiledKernel::resources() const {
  const std::optional<Resources> measured = program ? program->resources() : std::nullopt;
  return measured ? measured : image.info.resources;
}

Job CompiledKernel::job_for_variant(const MakeJob& make_job) const {
  Job job = make_job();
  job.facts = facts;
  job.facts.constants = image.info.constants;
  return job;
}

bool CompiledKernel::accepts_variant(const LoadedImage& variant) const {
  return variant.image.info.arguments.size == image.info.arguments.size && !first_changed(image.dependencies);
}

void CompiledKernel::list_variants(std::vector<Variant>& list) const {
  automatic.list(list);
  for (const std::shared_ptr<const CompiledKernel>& variant : required.all()) {
    list.push_back(variant->as_variant());
    variant->list_variants(list);
  }
}

Variant CompiledKernel::as_variant() const {
  return {.description = image.info.name + facts.description(&image.info.arguments),
          .image = image.code,
          .resources = resources(),
          .ids_per_thread = image.info.ids_per_thread,
          .launches = launches};
}

} // namespace kiln::detail

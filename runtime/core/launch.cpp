#include "core/launch.hpp"

#include "core/access.hpp"
#include "core/arguments.hpp"
#include "core/device.hpp"
#include "core/geometry.hpp"
#include "core/stream.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace kiln::detail {
namespace {

struct Parameters {
  abi::LaunchHeader header;
  std::array<std::byte, abi::max_parameter_bytes - sizeof(abi::LaunchHeader)> arguments;
};

StreamState& stream_for(const Shape& shape, const CompiledKernel& kernel) {
  if (!kernel.device)
    throw DeviceError(fmt::format("cannot launch {}: it was compiled for {}, and there is no such device",
                                  kernel.image.info.name, kernel.target.id()));
  return shape.stream ? Access::state(*shape.stream) : kernel.device->default_stream();
}

/// Writes the addresses that follow the arguments. Returns the stream's server if the kernel needs it.
MailServer* add_resources(const CompiledKernel& kernel, const Globals& globals, StreamState& stream,
                          std::byte* block) {
  const KernelInfo& info = kernel.image.info;
  auto add = [next = block + info.resources_offset](const void* address) mutable {
    std::memcpy(next, static_cast<const void*>(&address), sizeof address);
    next += sizeof address;
  };
  for (const std::shared_ptr<Allocation>& global : globals) {
    global->last_stream.store(&stream, std::memory_order_relaxed);
    add(global->address());
  }
  if (info.services.heap)
    add(kernel.device->heap().address());
  if (!info.services.printf && !info.services.hostcall)
    return nullptr;
  add(stream.mail().address());
  return &stream.mail();
}

/// Launches as many grids as it takes to cover `geometry`, from `dimension` down to x.
void launch_grids(const CompiledKernel& kernel, const Geometry& geometry, backend::Queue& queue,
                  abi::LaunchHeader& header, unsigned dimension) {
  const std::uint32_t block = geometry.block[dimension];
  const std::uint64_t threads = geometry.threads[dimension];
  // A kernel that uses blocks has been checked to fit one grid, and does not read the count.
  const std::uint64_t stride =
      kernel.image.info.uses_blocks()
          ? threads
          : std::uint64_t{block} *
                std::min(kernel.device->description().limits.grid[dimension], abi::max_count / block);
  for (std::uint64_t origin = 0; origin < threads; origin += stride) {
    const std::uint64_t count = std::min(stride, threads - origin);
    header.origin[dimension] = origin;
    header.count[dimension] = static_cast<std::uint32_t>(count);
    header.grid_size[dimension] = static_cast<std::uint32_t>((count + block - 1) / block);
    if (dimension == 0)
      queue.launch(*kernel.program, header);
    else
      launch_grids(kernel, geometry, queue, header, dimension - 1);
  }
}

} // namespace

void launch_kernel(const CompiledKernel& kernel, const MakeJob& make_job, const Shape& shape,
                   const void* functor, const Globals& globals, std::span<const ArgumentView> arguments) {
  StreamState& stream = stream_for(shape, kernel);
  const std::size_t argument_bytes = kernel.image.info.arguments.size;
  Parameters parameters; // NOLINT(*-member-init): four kilobytes, of which a launch fills what it uses
  std::vector<std::byte> spilled(abi::is_spilled(argument_bytes) ? argument_bytes : 0);

  std::byte* const block = spilled.empty() ? parameters.arguments.data() : spilled.data();
  Geometry geometry;
  try {
    if (&stream.device() != kernel.device)
      throw Error(fmt::format("the stream is on {}, and the kernel runs on {}",
                              stream.device().description().id, kernel.device->description().id));
    pack_arguments(kernel, functor, arguments, stream, block);
    geometry = plan_geometry(shape, kernel);
  } catch (const Error& cause) {
    const std::string label = shape.name.empty() ? "" : fmt::format(" ({})", shape.name);
    throw Error(fmt::format("cannot launch {}{}: {}", kernel.image.info.name, label, cause.what()));
  }
  if (geometry.is_empty())
    return;

  const CompiledKernel& chosen =
      kernel.image.info.atomic_pointers.empty() ? kernel : kernel.variant_for(block, make_job);
  const std::unique_lock lock = stream.begin_launch(chosen, parameters.header);
  parameters.header.block_size = geometry.block;
  parameters.header.dynamic_shared_bytes = static_cast<std::uint32_t>(shape.shared_bytes);
  MailServer* const mail = add_resources(kernel, globals, stream, block);
  if (!spilled.empty()) {
    const void* address = stream.spill(spilled);
    std::memcpy(parameters.arguments.data(), static_cast<const void*>(&address), sizeof address);
  }
  if (mail)
    mail->open(stream.queue());
  try {
    launch_grids(chosen, geometry, stream.queue(), parameters.header, 2);
  } catch (const Error&) {
    if (mail)
      mail->close(stream.queue());
    throw;
  }
  if (mail)
    mail->close(stream.queue());
}

} // namespace kiln::detail

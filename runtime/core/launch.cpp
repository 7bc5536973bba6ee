#include "core/launch.hpp"

#include "core/access.hpp"
#include "core/arguments.hpp"
#include "core/device.hpp"
#include "core/geometry.hpp"
#include "core/stream.hpp"
#include "tuning/snapshot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace kiln::detail {
namespace {

struct Parameters {
  abi::LaunchHeader header;
  std::array<std::byte, abi::max_parameter_bytes - sizeof(abi::LaunchHeader)> arguments;
};

std::byte* put(std::byte* place, const void* address) {
  std::memcpy(place, static_cast<const void*>(&address), sizeof address);
  return place + sizeof address;
}

StreamState& stream_for(const Shape& shape, const CompiledKernel& kernel) {
  if (!kernel.device)
    throw DeviceError(fmt::format("cannot launch {}: it was compiled for {}, and there is no such device",
                                  kernel.image.info.name, kernel.target.id()));
  return shape.stream ? Access::state(*shape.stream) : kernel.device->default_stream();
}

/// Writes the addresses that follow the arguments, and returns where the mailbox's goes.
std::byte* add_resources(const CompiledKernel& kernel, const Globals& globals, StreamState& stream,
                         std::byte* block) {
  std::byte* next = block + kernel.image.info.resources_offset;
  for (const std::shared_ptr<Allocation>& global : globals) [[unlikely]] {
    global->use_on(stream);
    if (Snapshot* snapshot = Snapshot::active())
      snapshot->add(*global);
    next = put(next, global->address);
  }
  return kernel.image.info.services.heap ? put(next, kernel.device->heap().address()) : next;
}

bool uses_mail(const KernelInfo& info) { return info.services.printf || info.services.hostcall; }

/// A graph outlives the launch, and repeats only what the device does.
void prepare_for_capture(const CompiledKernel& kernel, const Globals& globals, StreamState& stream) {
  if (uses_mail(kernel.image.info) || abi::is_spilled(kernel.image.info.arguments.size))
    throw Error(
        "a graph cannot capture a kernel that prints, calls the host, or has more than 4 KiB of arguments");

  kernel.device->keep_for_good(stream.shared_from_this());
  for (const std::shared_ptr<Allocation>& global : globals) [[unlikely]]
    kernel.device->keep_for_good(global);
}

std::string label_of(const CompiledKernel& kernel, const Shape& shape) {
  return shape.name.empty() ? kernel.image.info.name
                            : fmt::format("{} ({})", kernel.image.info.name, shape.name);
}

template <class Step> auto naming_errors(const CompiledKernel& kernel, const Shape& shape, Step step) {
  try {
    return step();
  } catch (const DeviceError&) {
    throw;
  } catch (const Error& cause) {
    throw Error(fmt::format("cannot launch {}: {}", label_of(kernel, shape), cause.what()));
  }
}

void refuse_other_device(const CompiledKernel& kernel, const StreamState& stream) {
  if (&stream.device() != kernel.device)
    throw Error(
        fmt::format("the stream is on {}{}, and the kernel runs on {}", stream.device().description().id,
                    &stream.device().context() == &kernel.device->context() ? "" : " of another Context",
                    kernel.device->description().id));
}

/// Null if the general kernel is to do.
std::shared_ptr<const CompiledKernel> required_variant(const CompiledKernel& kernel, const MakeJob& make_job,
                                                       const std::byte* block,
                                                       std::span<const ArgumentView> arguments,
                                                       const Geometry& geometry, bool is_captured) {
  if (!kernel.required.apply_to(arguments)) [[likely]]
    return nullptr;
  // Loading one could wait for kernels, which a capture forbids.
  std::shared_ptr<const CompiledKernel> variant =
      kernel.required.find(block, arguments, make_job, !is_captured);
  return variant && geometry.block_threads() <= variant->max_block_threads ? std::move(variant) : nullptr;
}

Activity describe(const CompiledKernel& kernel, const Shape& shape, const Geometry& geometry) {
  return {.category = "kernel",
          .name = label_of(kernel, shape),
          .details = {{"threads", fmt::format("{}", fmt::join(geometry.threads, " x "))},
                      {"block", fmt::format("{}", fmt::join(geometry.block, " x "))},
                      {"shared bytes", std::to_string(shape.shared_bytes)},
                      {"call site", fmt::format("{}:{}", shape.site.file, shape.site.line)}}};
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
                std::min(kernel.device->description().limits.grid(dimension), abi::max_count / block);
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

/// The usual case, which is worth the divisions that it saves. False if it takes more than one grid.
bool fit_one_grid(const Geometry& geometry, const CompiledKernel& kernel, abi::LaunchHeader& header) {
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    if (geometry.threads[dimension] > abi::max_count - abi::max_block_threads)
      return false;
    const auto count = static_cast<std::uint32_t>(geometry.threads[dimension]);
    const std::uint32_t block = geometry.block[dimension];
    header.origin[dimension] = 0;
    header.count[dimension] = count;
    header.grid_size[dimension] = count <= block ? 1 : (count + block - 1) / block;
    if (header.grid_size[dimension] > kernel.device->description().limits.grid(dimension) &&
        !kernel.image.info.is_opencl_c)
      return false;
  }
  return true;
}

void launch_with_mail(const CompiledKernel& kernel, const Geometry& geometry, bool is_one_grid,
                      StreamState& stream, abi::LaunchHeader& header) {
  MailServer* const mail = uses_mail(kernel.image.info) ? &stream.mail() : nullptr;
  if (mail) [[unlikely]]
    mail->open(stream.queue());
  try {
    if (is_one_grid) [[likely]]
      stream.queue().launch(*kernel.program, header);
    else
      launch_grids(kernel, geometry, stream.queue(), header, 2);
  } catch (const Error&) {
    if (mail) [[unlikely]]
      mail->close(stream.queue());
    throw;
  }
  if (mail) [[unlikely]]
    mail->close(stream.queue());
}

} // namespace

void launch_kernel(const CompiledKernel& kernel, const MakeJob& make_job, const Shape& shape,
                   std::span<const ArgumentView> arguments, const void* functor, const Globals& globals) {
  refuse_misplaced_call();
  StreamState& stream = stream_for(shape, kernel);
  const std::size_t argument_bytes = kernel.image.info.arguments.size;
  Parameters parameters; // NOLINT(*-member-init): four kilobytes, of which a launch fills what it uses
  std::vector<std::byte> spilled(abi::is_spilled(argument_bytes) ? argument_bytes : 0);

  std::byte* const block = spilled.empty() ? parameters.arguments.data() : spilled.data();
  const bool is_captured = stream.is_capturing();
  Reaches reaches; // NOLINT(*-member-init): the same
  // Made in place: copying what has just been written stalls the processor.
  const Geometry geometry = naming_errors(kernel, shape, [&] {
    refuse_other_device(kernel, stream);
    pack_arguments(kernel, functor, arguments, stream, block, reaches);
    return plan_geometry(shape, kernel);
  });
  if (is_captured) [[unlikely]]
    naming_errors(kernel, shape, [&] { prepare_for_capture(kernel, globals, stream); });
  if (geometry.is_empty()) [[unlikely]]
    return;

  const KernelInfo& info = kernel.image.info;
  const bool is_one_grid = fit_one_grid(geometry, kernel, parameters.header);
  const std::shared_ptr<const CompiledKernel> required =
      required_variant(kernel, make_job, block, arguments, geometry, is_captured);
  const CompiledKernel& base = required ? *required : kernel;
  // The autotuner must time all its candidates alike.
  Snapshot* const snapshot = Snapshot::active();
  const CompiledKernel& chosen =
      is_one_grid && base.specializes && !snapshot
          ? base.automatic.choose({.arguments = block, .reaches = reaches, .geometry = geometry}, make_job,
                                  is_captured)
          : base;
  chosen.launches.store(chosen.launches.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  if (const std::uint32_t ids = chosen.image.info.ids_per_thread; ids > 1)
    parameters.header.grid_size[0] = (parameters.header.grid_size[0] + ids - 1) / ids;
  if (is_captured) [[unlikely]]
    kernel.device->keep_for_good(base.shared_from_this());

  std::byte* const mail_address = add_resources(kernel, globals, stream, block);
  if (snapshot && info.has_untraced_writes) [[unlikely]]
    snapshot->add_all();
  ContextState& context = kernel.device->context();
  const bool is_debugged = context.settings().debug && !is_captured;
  if (is_debugged) [[unlikely]]
    context.log("launching " + describe(kernel, shape, geometry).text());

  std::unique_lock lock = stream.begin_launch(chosen, parameters.header);
  parameters.header.block_size = geometry.block;
  parameters.header.dynamic_shared_bytes = static_cast<std::uint32_t>(shape.shared_bytes);
  if (uses_mail(info)) [[unlikely]]
    put(mail_address, stream.mail().address());
  if (!spilled.empty()) [[unlikely]]
    put(parameters.arguments.data(), stream.spill(spilled));
  const auto run = [&] { launch_with_mail(chosen, geometry, is_one_grid, stream, parameters.header); };
  if (context.active_trace() && !is_captured) [[unlikely]]
    kernel.device->timeline().time(stream, describe(kernel, shape, geometry), run);
  else
    run();
  lock.unlock();

  if (is_debugged) [[unlikely]] {
    stream.wait();
    stream.throw_failure();
  }
}

} // namespace kiln::detail

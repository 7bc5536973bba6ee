#include "core/access.hpp"
#include "core/device.hpp"
#include "core/device_choice.hpp"
#include "core/stream.hpp"
#include "tuning/snapshot.hpp"

#include <kiln/copy.hpp>

#include <span>

namespace kiln::detail {
namespace {

/// This thread's stream, ready to touch the memory.
StreamState& stream_for(const Allocation& allocation) {
  StreamState& stream = allocation.device.default_stream();
  allocation.use_on(stream);
  return stream;
}

/// Waits, so that every stream sees the result.
void copy_now(StreamState& stream, void* destination, const void* source, std::size_t bytes) {
  stream.copy(destination, source, bytes);
  stream.wait();
}

void finish_kernels(const Allocation* allocation) {
  (allocation ? allocation->device : current_device())
      .synchronize(allocation ? allocation->last_stream.load() : nullptr);
}

/// Null for memory that is not from the pool.
std::shared_ptr<const Allocation> owner_of(Span<const std::byte> bytes, ContextState& context) {
  std::shared_ptr<const Allocation> owner;
  if (context.allocations.visit(bytes.data(), [&](const Allocation& found) { owner = share(found); }) &&
      (!owner || bytes.end() > static_cast<const std::byte*>(owner->address) + owner->bytes))
    throw Error(owner ? "a copy runs past the end of its Array"
                      : "a copy refers to an Array that has been freed");
  return owner;
}

bool is_on_gpu(const std::shared_ptr<const Allocation>& allocation) {
  return allocation && !allocation->device.is_cpu();
}

void queue_copy(StreamState& stream, Span<std::byte> to, Span<const std::byte> from,
                std::span<const std::shared_ptr<const Allocation>> owners) {
  for (const std::shared_ptr<const Allocation>& owner : owners)
    if (owner && &owner->device == &stream.device())
      owner->use_on(stream);
    else if (owner)
      throw Error(fmt::format("the copy has an Array on {}, and its stream is on {}; use kiln::copy",
                              owner->device.description().id, stream.device().description().id));
  stream.copy(to.data(), from.data(), to.size());
}

} // namespace

void fill_with_zeros(const Allocation* allocation) {
  if (allocation) {
    StreamState& stream = stream_for(*allocation);
    stream.fill_with_zeros(allocation->address, allocation->bytes);
    stream.wait();
  }
}

void copy_into(const Allocation* allocation, const void* source) {
  if (allocation)
    copy_now(stream_for(*allocation), allocation->address, source, allocation->bytes);
}

void read(const Allocation* allocation, std::size_t offset, std::size_t bytes, void* destination) {
  finish_kernels(allocation);
  if (allocation)
    copy_now(stream_for(*allocation), destination,
             static_cast<const std::byte*>(allocation->address) + offset, bytes);
}

void write(const Allocation* allocation, std::size_t offset, std::size_t bytes, const void* source) {
  finish_kernels(allocation);
  if (Snapshot* snapshot = Snapshot::active())
    snapshot->add(*allocation);
  copy_now(stream_for(*allocation), static_cast<std::byte*>(allocation->address) + offset, source, bytes);
}

void copy(const Allocation* destination, const Allocation* source) {
  finish_kernels(source);
  if (source) {
    stream_for(*source);
    copy_into(destination, source->address);
  }
}

void copy_bytes(Span<std::byte> to, Span<const std::byte> from, const Stream* stream) {
  if (to.empty())
    return;
  if (std::less()(to.data(), from.end()) && std::less()(from.data(), to.end()))
    throw Error("the source and the destination of a copy overlap");
  DeviceState& device = stream ? Access::state(*stream).device() : current_device();
  const std::array owners{owner_of(to, device.context()), owner_of(from, device.context())};
  if (Snapshot* snapshot = Snapshot::active(); snapshot && owners[0])
    snapshot->add(*owners[0]);
  if (stream) {
    queue_copy(Access::state(*stream), to, from, owners);
    return;
  }

  // Memory that is not Kiln's may be the current device's.
  for (const std::shared_ptr<const Allocation>& owner : owners) {
    finish_kernels(owner.get());
    if (owner)
      stream_for(*owner);
  }
  const auto stream_of = [&](std::size_t side) -> StreamState& {
    return (is_on_gpu(owners[side]) ? owners[side]->device : device).default_stream();
  };
  if (is_on_gpu(owners[0]) && is_on_gpu(owners[1]) &&
      (owners[0]->device.description().target.isa != owners[1]->device.description().target.isa ||
       (owners[0]->device.is_opencl() && &owners[0]->device != &owners[1]->device))) {
    std::vector<std::byte> staged(to.size());
    copy_now(stream_of(1), staged.data(), from.data(), to.size());
    copy_now(stream_of(0), to.data(), staged.data(), to.size());
  } else {
    copy_now(stream_of(is_on_gpu(owners[0]) ? 0 : 1), to.data(), from.data(), to.size());
  }
}

} // namespace kiln::detail

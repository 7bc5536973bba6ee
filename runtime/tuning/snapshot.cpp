#include "tuning/snapshot.hpp"

#include "core/device.hpp"
#include "core/stream.hpp"

#include <algorithm>

namespace kiln::detail {

Snapshot::Snapshot(DeviceState& device) : device_(device), last_serial_(device.pool().last_serial()) {
  if (current)
    throw Error("kiln::autotune cannot run inside another");
  current = this;
}

void Snapshot::save(DeviceState& device, Span<std::byte> place, std::shared_ptr<const Allocation> kept) {
  if (std::ranges::any_of(saved_, [&](const Saved& other) {
        return other.place.data() == place.data() && other.place.size() >= place.size();
      }))
    return;
  std::vector<std::byte> bytes(place.size());
  device.wait_quietly();
  device.default_stream().copy(bytes.data(), place.data(), place.size());
  device.default_stream().wait();
  saved_.push_back({.device = &device, .place = place, .bytes = std::move(bytes), .kept = std::move(kept)});
}

void Snapshot::add(const Allocation& allocation) {
  // An Array that is younger is a trial's own. A global that is younger holds its initial value.
  if (&allocation.device == &device_ && allocation.serial > last_serial_ && allocation.owner)
    return;
  if (std::shared_ptr<const Allocation> kept = share(allocation))
    save(allocation.device, {static_cast<std::byte*>(allocation.address), allocation.bytes}, std::move(kept));
}

void Snapshot::add_all() {
  std::vector<std::shared_ptr<const Allocation>> live;
  device_.context().allocations.visit_all([&](const Allocation& allocation) {
    if (&allocation.device == &device_)
      live.push_back(share(allocation));
  });
  for (const std::shared_ptr<const Allocation>& allocation : live)
    if (allocation)
      add(*allocation);
}

void Snapshot::refuse(const std::string& pointer) {
  refusal_ = fmt::format("{} is a raw pointer to memory that is not Kiln's, which kiln::autotune could not "
                         "put back; pass a Span",
                         pointer);
  throw Error(refusal_);
}

void Snapshot::restore() {
  // Where two overlap, the earlier has the older bytes.
  for (std::size_t index = saved_.size(); index-- > 0;) {
    const Saved& saved = saved_[index];
    saved.device->wait_quietly();
    saved.device->default_stream().copy(saved.place.data(), saved.bytes.data(), saved.bytes.size());
    saved.device->default_stream().wait();
  }
}

} // namespace kiln::detail

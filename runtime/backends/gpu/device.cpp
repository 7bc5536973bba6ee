#include "gpu/device.hpp"

namespace kiln::backend::gpu {
namespace {

using Current = GpuDevice::Current;

template <class Handle, class Argument>
Owned<Handle> create(GpuDevice& device, const Entry<Handle*, Argument>& make,
                     std::type_identity_t<Argument> argument, const Entry<Handle>& release) {
  const Current current(device);
  Handle handle = nullptr;
  make(&handle, argument);
  return {handle, {.device = &device, .entry = &release}};
}

template <class Handle> bool is_ready(GpuDevice& device, const Entry<Handle>& query, Handle handle) {
  const Current current(device);
  const Result result = query.unchecked(handle);
  if (result != not_ready)
    query.check(result);
  return result == success;
}

class GpuEvent final : public Event {
public:
  explicit GpuEvent(GpuDevice& device)
      : device_(device),
        event_(create(device, device.driver().create_event, 0, device.driver().destroy_event)) {}

  [[nodiscard]] EventHandle handle() const { return event_.get(); }

  [[nodiscard]] bool is_reached() const override {
    return is_ready(device_, device_.driver().query_event, handle());
  }

  void wait() const override {
    const Current current(device_);
    device_.driver().wait_for_event(handle());
  }

  [[nodiscard]] double milliseconds_since(const Event& earlier) const override {
    const Current current(device_);
    float milliseconds = 0;
    device_.driver().time_events(&milliseconds, static_cast<const GpuEvent&>(earlier).handle(), handle());
    return milliseconds;
  }

private:
  GpuDevice& device_;
  Owned<EventHandle> event_;
};

class GpuQueue final : public Queue {
public:
  GpuQueue(GpuDevice& device, Stream stream, Owned<Stream> owned)
      : device_(device), driver_(device.driver()), stream_(stream), owned_(std::move(owned)) {}

  void launch(const Program& program, const abi::LaunchHeader& header) override {
    device_.launch(static_cast<const GpuProgram&>(program).function(), header, stream_);
  }

  void copy(void* destination, const void* source, std::size_t bytes) override {
    const Current current(device_);
    device_.copy(destination, source, bytes, stream_);
  }

  void fill_with_zeros(void* destination, std::size_t bytes) override {
    const Current current(device_);
    driver_.fill(destination, 0, bytes, stream_);
  }

  void call(Callback& callback) override {
    const Current current(device_);
    const StreamCallback forward = [](Stream /*stream*/, Result /*status*/, void* given) {
      static_cast<Callback*>(given)->function(static_cast<Callback*>(given)->data);
    };
    driver_.add_callback(stream_, forward, &callback, 0);
  }

  std::unique_ptr<Event> record() override {
    const Current current(device_);
    auto event = std::make_unique<GpuEvent>(device_);
    driver_.record_event(event->handle(), stream_);
    return event;
  }

  void follow(const Event& event) override {
    const Current current(device_);
    driver_.follow_event(stream_, static_cast<const GpuEvent&>(event).handle(), 0);
  }

  void wait() override {
    const Current current(device_);
    driver_.wait_for_stream(stream_);
  }

  [[nodiscard]] bool is_idle() override { return is_ready(device_, driver_.query_stream, stream_); }

  [[nodiscard]] bool is_capturing() override {
    std::optional<Current> current;
    if (is_default(stream_))
      current.emplace(device_);
    int status = 0;
    // If this fails, so does whatever is done with the stream next.
    return driver_.query_capture.unchecked(stream_, &status) == success && status != 0;
  }

  [[nodiscard]] void* native_handle() const override { return stream_; }

private:
  GpuDevice& device_;
  const Driver& driver_;
  Stream stream_;
  Owned<Stream> owned_;
};

} // namespace

GpuProgram::GpuProgram(GpuDevice& device, const Image& image)
    : module_(create(device, device.driver().load_module, image.loadable().c_str(),
                     device.driver().unload_module)) {
  const Current current(device);
  device.driver().get_function(&function_, module_.get(), image.info.symbol.c_str());
}

void GpuDevice::launch(Function function, const abi::LaunchHeader& header, Stream stream) {
  const Current current(*this);
  void* parameter = const_cast<abi::LaunchHeader*>(&header);
  const auto& grid = header.grid_size;
  const auto& block = header.block_size;
  driver_.launch(function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                 header.dynamic_shared_bytes, stream, &parameter, nullptr);
}

void* GpuDevice::allocate(std::size_t bytes, Memory kind) {
  const Current current(*this);
  void* address = nullptr;
  const auto call = [&](const auto& entry, auto... flags) -> void* {
    const Result result = entry.unchecked(&address, bytes, flags...);
    if (result == out_of_memory)
      return nullptr;
    entry.check(result);
    return address;
  };
  if (kind == Memory::pinned)
    return call(driver_.allocate_pinned, pinned_flags_);
  return kind == Memory::managed ? call(driver_.allocate_managed, attach_global) : call(driver_.allocate);
}

void GpuDevice::release(void* address, Memory kind) noexcept {
  const Current current(*this);
  (kind == Memory::pinned ? driver_.release_pinned : driver_.release).unchecked(address);
}

std::unique_ptr<Queue> GpuDevice::create_queue() {
  Owned<Stream> owned = create(*this, driver_.create_stream, stream_non_blocking, driver_.destroy_stream);
  Stream stream = owned.get();
  return std::make_unique<GpuQueue>(*this, stream, std::move(owned));
}

std::unique_ptr<Queue> GpuDevice::adopt_queue(void* native) {
  return std::make_unique<GpuQueue>(*this, static_cast<Stream>(native), Owned<Stream>(nullptr, {}));
}

bool GpuDevice::can_reach(const void* address) {
  const Current current(*this);
  void* on_device = nullptr;
  return driver_.query_pointer.unchecked(static_cast<void*>(&on_device), device_pointer_attribute, address) ==
             success &&
         on_device;
}

std::unique_ptr<Program> GpuDevice::load(const Image& image) {
  return std::make_unique<GpuProgram>(*this, image);
}

} // namespace kiln::backend::gpu

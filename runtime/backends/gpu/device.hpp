// A device over either vendor's `Driver`.
#pragma once

#include "gpu/driver.hpp"

#include <backends/backend.hpp>

namespace kiln::backend::gpu {

/// The handles for a default stream are small numbers, whose meaning depends on what is current.
inline bool is_default(Stream stream) { return reinterpret_cast<std::uintptr_t>(stream) <= 2; }

class GpuDevice : public Device {
public:
  [[nodiscard]] const Description& description() const final { return description_; }
  void refuse_after_fault() const final { driver_.launch.errors->refuse_after_fault(); }
  void* allocate(std::size_t bytes, Memory kind) final;
  void release(void* address, Memory kind) noexcept final;
  [[nodiscard]] bool can_reach(const void* address) final;
  std::unique_ptr<Queue> create_queue() final;
  std::unique_ptr<Queue> adopt_queue(void* native) final;
  std::unique_ptr<Program> load(const Image& image) override;

  /// Makes the device current for some calls, and leaves the application's choice as it was.
  class Current {
  public:
    explicit Current(GpuDevice& device) : device_(device), previous_(device.enter()) {}
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;
    ~Current() {
      if (previous_)
        device_.leave(*previous_);
    }

  private:
    GpuDevice& device_;
    std::optional<int> previous_;
  };

  [[nodiscard]] const Driver& driver() const { return driver_; }
  virtual void launch(Function function, const abi::LaunchHeader& header, Stream stream);
  virtual void copy(void* destination, const void* source, std::size_t bytes, Stream stream) const = 0;

protected:
  GpuDevice(const Driver& driver, Description description, unsigned pinned_flags)
      : driver_(driver), description_(std::move(description)), pinned_flags_(pinned_flags) {}

  /// Returns what `leave` needs, or nothing if the device was current already. Only the first call can throw.
  virtual std::optional<int> enter() = 0;
  virtual void leave(int previous) noexcept = 0;

private:
  const Driver& driver_;
  Description description_;
  unsigned pinned_flags_;
};

/// Releases a handle with its device current.
template <class Handle> struct Release {
  GpuDevice* device;
  const Entry<Handle>* entry;

  void operator()(Handle handle) const {
    const GpuDevice::Current current(*device);
    entry->unchecked(handle);
  }
};
template <class Handle> using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release<Handle>>;

class GpuProgram : public Program {
public:
  GpuProgram(GpuDevice& device, const Image& image);

  [[nodiscard]] std::uint32_t max_block_threads() const override { return abi::max_block_threads; }
  [[nodiscard]] Function function() const { return function_; }

private:
  Owned<Module> module_;
  Function function_ = nullptr;
};

} // namespace kiln::backend::gpu

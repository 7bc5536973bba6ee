// Where kernels run: devices and their streams.
#pragma once

#include <kiln/memory.hpp>
#include <kiln/tuning.hpp>

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {
namespace detail {
class DeviceState;
class StreamState;
struct EventState;
struct Access;
} // namespace detail

class Event;

/// A handle to a GPU or to the CPU. Copies refer to the same device.
class Device {
public:
  // Declared so that a move copies, and leaves no empty handle behind.
  Device(const Device&) = default;
  Device& operator=(const Device&) = default;
  ~Device() = default;

  /// GPUs first, the best at the front, and the CPU last.
  static std::vector<Device> all();
  /// Those of every OpenCL platform. They are not in `all()`, since most are its devices again.
  static std::vector<Device> opencl();
  /// A device in the context of the application's `cl_command_queue`, which `Stream::adopt` then takes.
  static Device of_opencl_queue(void* queue);
  /// Takes a back end (`cuda`), an id (`cuda:1`), part of a name, or `#1 name` for the second with that in
  /// its name. For an OpenCL device, `opencl` comes before the name. Throws `DeviceError` if none matches.
  static Device find(std::string_view description);
  /// Finds a device and makes it this thread's current one.
  static Device select(std::string_view description);
  /// Until this thread selects one: the device that `KILN_DEVICE` names, or else the first of `all()`.
  static Device current();

  /// Such as `cuda:0` or `cpu:0`.
  [[nodiscard]] const std::string& id() const;
  [[nodiscard]] const std::string& name() const;
  /// What its kernels are compiled for, such as `sm_90`.
  [[nodiscard]] std::string target() const;
  [[nodiscard]] std::size_t memory_bytes() const;
  [[nodiscard]] bool is_cpu() const;
  [[nodiscard]] bool is_opencl() const;
  /// Makes it this thread's current device.
  void make_current() const;
  [[nodiscard]] long limit(Limit which) const;
  /// Its context's `Settings::memory`.
  [[nodiscard]] Memory default_memory() const;
  [[nodiscard]] MemoryUse memory_use() const;
  /// Gives the driver all that the pool keeps for reuse, once queued kernels are done with it.
  void trim() const;

  /// Sets a `Tunable` for this kind of device, for the kernels that are asked for or launched from now on.
  void tune(const std::string& name, long value) const;
  /// Waits for the variants that are being compiled, and for the device, and loads them.
  void wait_for_variants() const;
  /// How many kernels this process has compiled for it, without those in the background.
  [[nodiscard]] std::size_t compile_count() const;

  /// Sets the size of the heap that `malloc` and `new` use in kernels. It is made when a kernel first needs
  /// it, with 1 GiB or a sixteenth of the device's memory if that is less; after that, this throws `Error`.
  void reserve_heap(std::size_t bytes) const;
  /// Waits as `synchronize` does. Each block counts at the size that it was rounded up to.
  [[nodiscard]] std::size_t heap_bytes_in_use() const;

  /// Waits for all of Kiln's streams on the device. Throws `KernelError` if a kernel that this thread
  /// launched has failed.
  void synchronize() const;

  bool operator==(const Device&) const = default;

private:
  friend detail::Access;
  explicit Device(std::shared_ptr<detail::DeviceState> state) : state_(std::move(state)) {}

  std::shared_ptr<detail::DeviceState> state_;
};

/// A queue whose kernels run in order. Each thread also has a default one on each device.
/// Copies refer to the same stream, and the last one waits for it.
class Stream {
public:
  explicit Stream(const Device& device = Device::current());
  /// This thread's default stream on that device.
  static Stream current(const Device& device = Device::current());
  /// The application's own `CUstream`, `hipStream_t` or `cl_command_queue`, which must outlive the result and
  /// its copies.
  static Stream adopt(void* native, const Device& device = Device::current());
  // Declared so that a move copies, and leaves no empty handle behind.
  Stream(const Stream&) = default;
  Stream& operator=(const Stream&) = default;
  ~Stream() = default;

  /// Waits for the stream. Throws `KernelError` if one of its kernels has failed.
  void synchronize() const;
  [[nodiscard]] Device device() const;
  /// What is queued from now on waits for `event`. For one of another device, this call itself waits.
  void wait_for(const Event& event) const;
  /// The driver's stream or queue, or null on the CPU.
  [[nodiscard]] void* native_handle() const;

private:
  friend detail::Access;
  explicit Stream(std::shared_ptr<detail::StreamState> state) : state_(std::move(state)) {}

  std::shared_ptr<detail::StreamState> state_;
};

/// The point that a stream's queue had come to when the event was made. Copies refer to the same point.
class Event {
public:
  /// In this thread's default stream on the current device.
  Event();
  explicit Event(const Stream& stream);
  // Declared so that a move copies, and leaves no empty handle behind.
  Event(const Event&) = default;
  Event& operator=(const Event&) = default;
  ~Event() = default;

  /// Whether all that was queued before it has run.
  [[nodiscard]] bool is_reached() const;
  /// Waits for that. Throws `KernelError` if one of the stream's kernels has failed.
  void synchronize() const;
  /// Waits for both, which must be of one device.
  [[nodiscard]] double milliseconds_since(const Event& earlier) const;

private:
  friend Stream;
  std::shared_ptr<const detail::EventState> state_;
};

/// `Device::current().synchronize()`
void synchronize();
/// `Device::current().wait_for_variants()`
void wait_for_variants();

} // namespace kiln

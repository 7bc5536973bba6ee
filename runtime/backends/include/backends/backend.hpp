// What a back end supplies. It only talks to its driver: caches, checks and error reporting stand above it.
#pragma once

#include <job/abi.hpp>
#include <job/image.hpp>
#include <job/job.hpp>
#include <job/target.hpp>
#include <kiln/error.hpp>
#include <kiln/memory.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace kiln::backend {

struct Description {
  std::string id;
  std::string name;
  Target target;
  std::size_t memory_bytes = 0;
  Limits limits;
  /// In one dimension of one grid.
  std::uint64_t max_threads = std::numeric_limits<std::uint64_t>::max();
  /// With `target`, all that decides whether an image made for this device suits another.
  std::string model = {};
  /// And managed memory.
  bool has_pinned_memory = true;
  std::optional<DriverAssembler> assembler = {};
};

/// Every allocation has at least this alignment.
inline constexpr std::size_t memory_alignment = 256;

class Resource {
public:
  Resource() = default;
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;
  virtual ~Resource() = default;
};

/// An image that is ready to launch.
class Program : public Resource {
public:
  /// Lower than the device's where a thread needs many registers.
  [[nodiscard]] virtual std::uint32_t max_block_threads() const = 0;
  /// The largest block of at most `limit` threads with which the most are resident.
  [[nodiscard]] virtual std::uint32_t fullest_block(std::uint32_t limit) const { return limit; }
  /// Empty unless the driver knows more than the image says.
  [[nodiscard]] virtual std::optional<Resources> resources() const { return std::nullopt; }
};

/// A point in a queue.
class Event : public Resource {
public:
  [[nodiscard]] virtual bool is_reached() const = 0;
  virtual void wait() const = 0;
  /// Both have been reached, on the same device.
  [[nodiscard]] virtual double milliseconds_since(const Event& earlier) const = 0;
};

struct Callback {
  void (*function)(void*);
  void* data;
};

class Queue : public Resource {
public:
  /// The argument block follows `header`, and both may be reused once this returns.
  virtual void launch(const Program& program, const abi::LaunchHeader& header) = 0;
  /// Either side may be on the host. A source there may be reused once this returns.
  virtual void copy(void* destination, const void* source, std::size_t bytes) = 0;
  virtual void fill_with_zeros(void* destination, std::size_t bytes) = 0;
  /// Calls it on the host, after what is queued and before what follows, even if the device has faulted.
  /// It must not use the device, and must last until it has been called.
  virtual void call(Callback& callback) = 0;
  virtual std::unique_ptr<Event> record() = 0;
  /// What is queued later waits for an event of the same device.
  virtual void follow(const Event& event) = 0;
  virtual void wait() = 0;
  [[nodiscard]] virtual bool is_idle() = 0;
  /// Whether the application is recording its launches in a graph. It may then not be waited for.
  [[nodiscard]] virtual bool is_capturing() = 0;
  [[nodiscard]] virtual void* native_handle() const = 0;
};

/// Costs nothing until it is used. Any thread may call it.
class Device : public Resource {
public:
  [[nodiscard]] virtual const Description& description() const = 0;
  /// Throws `DeviceError` if the device is lost. It is for calls that would not otherwise reach the driver.
  virtual void refuse_after_fault() const {}
  /// Null when there is too little memory.
  virtual void* allocate(std::size_t bytes, Memory kind) = 0;
  virtual void release(void* address, Memory kind) noexcept = 0;
  /// Whether the driver has mapped this address for kernels.
  [[nodiscard]] virtual bool can_reach(const void* address) = 0;
  /// For the application's own memory, until `disown`. False if it is not this device's.
  virtual bool adopt(void* address, std::size_t /*bytes*/) { return can_reach(address); }
  virtual void disown(void* /*address*/) noexcept {}
  virtual std::unique_ptr<Queue> create_queue() = 0;
  /// The application keeps its stream, and destroys it.
  virtual std::unique_ptr<Queue> adopt_queue(void* native) = 0;
  /// Turns an image into one that loads at once, where the driver has to do part of the compiling.
  virtual void assemble(Image& /*image*/) {}
  /// Has the driver compile OpenCL C. The image has the program's binary, and `kernels`.
  virtual Image build(const SourceText& /*source*/) {
    throw CompileError("OpenCL C needs an OpenCL device, and " + description().id +
                       " is not one; select \"opencl\"");
  }
  virtual std::unique_ptr<Program> load(const Image& image) = 0;
};

std::unique_ptr<Device> cpu_device();
using Devices = std::vector<std::unique_ptr<Device>>;
/// None without a driver. Each throws `DeviceError` for a driver that is present and fails.
Devices cuda_devices();
Devices hip_devices();
Devices opencl_devices();
/// The device of the application's `cl_command_queue`, in that queue's context.
std::unique_ptr<Device> opencl_device_of(void* queue);
/// Whether the kernel has AMD's driver, or the application has loaded HIP.
bool shows_signs_of_amd();

} // namespace kiln::backend

// NVIDIA GPUs, in each device's primary context, which the CUDA runtime and its libraries share.
#include "cuda/api.hpp"
#include "gpu/device.hpp"

#include <kiln/error.hpp>

#include <fmt/core.h>

#include <dlfcn.h>

#include <atomic>
#include <mutex>

namespace kiln::backend {
namespace {

using namespace cuda;
using namespace gpu;

struct CudaDriver : Driver {
#define KILN_DECLARE(function, ...) Entry<__VA_ARGS__> function;
  KILN_CUDA_FUNCTIONS(KILN_DECLARE)
};
constinit CudaDriver api;

ErrorText explain(Result result) {
  ErrorText text;
  api.cuGetErrorName.unchecked(result, &text.name);
  api.cuGetErrorString.unchecked(result, &text.meaning);
  return text;
}

bool open_driver() {
  const Library library{.handle = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL), .explain = explain};
  if (!library.handle)
    return false;
#define KILN_BIND_COMMON(function, cuda, ...) library.bind(api.function, #cuda);
#define KILN_BIND(function, ...) library.bind(api.function, #function);
  KILN_GPU_FUNCTIONS(KILN_BIND_COMMON)
  KILN_CUDA_FUNCTIONS(KILN_BIND)
  return true;
}

std::uint32_t attribute_of(int device, DeviceAttribute which) {
  int value = 0;
  api.cuDeviceGetAttribute(&value, which, device);
  return static_cast<std::uint32_t>(value);
}

Description describe(int ordinal, int device) {
  using enum DeviceAttribute;
  const auto attribute = [device](DeviceAttribute which) { return attribute_of(device, which); };
  std::array<char, 256> name{};
  api.cuDeviceGetName(name.data(), name.size() - 1, device);
  std::size_t memory_bytes = 0;
  api.cuDeviceTotalMem_v2(&memory_bytes, device);
  int version = 0;
  api.get_version(&version);
  return {.id = fmt::format("cuda:{}", ordinal),
          .name = name.data(),
          .target = {.isa = Isa::ptx,
                     .processor =
                         fmt::format("sm_{}{}", attribute(capability_major), attribute(capability_minor))},
          .memory_bytes = memory_bytes,
          .multiprocessors = attribute(multiprocessors),
          .limits = {.block = {attribute(max_block_x), attribute(max_block_y), attribute(max_block_z)},
                     .grid = {attribute(max_grid_x), attribute(max_grid_y), attribute(max_grid_z)},
                     .shared_bytes = attribute(max_shared_bytes)},
          .model = fmt::format("CUDA {}", version)};
}

/// The context has one size for all its threads' stacks, which starts at 1 KiB.
void require_stack(std::size_t bytes) {
  static std::mutex growing;
  const std::scoped_lock lock(growing);
  std::size_t present = 0;
  api.cuCtxGetLimit(&present, stack_size_limit);
  if (present < bytes)
    api.cuCtxSetLimit(stack_size_limit, bytes);
}

class CudaProgram final : public GpuProgram {
public:
  CudaProgram(GpuDevice& device, const Image& image, std::uint32_t resident_threads)
      : GpuProgram(device, image), device_(device), resident_threads_(resident_threads),
        max_block_threads_(attribute(FunctionAttribute::max_block_threads)) {
    // A kernel may have only 48 KiB until it asks for more.
    api.cuFuncSetAttribute(function(), FunctionAttribute::max_dynamic_shared_bytes,
                           static_cast<int>(device.description().limits.shared_bytes -
                                            attribute(FunctionAttribute::static_shared_bytes)));
    if (image.info.stack_bytes != 0)
      require_stack(std::size_t{image.info.stack_bytes} + attribute(FunctionAttribute::local_bytes));
  }

  [[nodiscard]] std::uint32_t max_block_threads() const override { return max_block_threads_; }

  [[nodiscard]] std::optional<Resources> resources() const override {
    const GpuDevice::Current current(device_);
    int blocks = 0;
    int threads = 0;
    api.cuOccupancyMaxPotentialBlockSize(&blocks, &threads, function(), nullptr, 0, 0);
    return Resources{.registers = attribute(FunctionAttribute::registers),
                     .shared_bytes = attribute(FunctionAttribute::static_shared_bytes),
                     .scratch_bytes = attribute(FunctionAttribute::local_bytes),
                     .occupancy = static_cast<double>(blocks) * threads / resident_threads_};
  }

private:
  [[nodiscard]] std::uint32_t attribute(FunctionAttribute which) const {
    int value = 0;
    api.cuFuncGetAttribute(&value, which, function());
    return static_cast<std::uint32_t>(value);
  }

  GpuDevice& device_;
  std::uint32_t resident_threads_;
  std::uint32_t max_block_threads_;
};

class CudaDevice final : public GpuDevice {
public:
  CudaDevice(int ordinal, int device)
      : GpuDevice(api, describe(ordinal, device), host_memory_mapped), device_(device) {}

  void copy(void* destination, const void* source, std::size_t bytes, Stream stream) const override {
    api.cuMemcpyAsync(destination, source, bytes, stream);
  }

  void assemble(Image& image) override {
    const Current current(*this);
    std::array<char, 4096> log{};
    std::array options{JitOption::error_log, JitOption::error_log_bytes};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes every option's value as a pointer
    std::array<void*, 2> values{log.data(), reinterpret_cast<void*>(log.size() - 1)};
    Link link = nullptr;
    api.cuLinkCreate_v2(options.size(), options.data(), values.data(), &link);
    const Owned<Link> owned(link, {.device = this, .entry = &api.cuLinkDestroy});
    void* cubin = nullptr;
    std::size_t bytes = 0;
    const Result result = api.cuLinkAddData_v2.unchecked(
        link, input_ptx, image.code.data(), image.code.size() + 1, "kernel", 0, nullptr, nullptr);
    if (result != success && log[0] != 0)
      throw CompileError(fmt::format("the CUDA driver cannot assemble {}:\n{}", image.info.name, log.data()));
    api.cuLinkAddData_v2.check(result);
    api.cuLinkComplete(link, &cubin, &bytes);
    image.cubin.assign(static_cast<const char*>(cubin), bytes);
  }

  std::unique_ptr<Program> load(const Image& image) override {
    const Current current(*this);
    return std::make_unique<CudaProgram>(
        *this, image,
        description().multiprocessors * attribute_of(device_, DeviceAttribute::threads_per_multiprocessor));
  }

protected:
  std::optional<int> enter() override {
    // A context takes hundreds of megabytes, so a device that is only listed gets none.
    Context own = context_;
    if (!own) {
      api.cuDevicePrimaryCtxRetain(&own, device_);
      context_ = own;
    }
    Context current = nullptr;
    api.cuCtxGetCurrent.unchecked(&current);
    // If this fails, so does the call that it is for.
    return current != own && api.cuCtxPushCurrent_v2.unchecked(own) == success ? std::optional(0)
                                                                               : std::nullopt;
  }

  void leave(int /*previous*/) noexcept override {
    Context popped = nullptr;
    api.cuCtxPopCurrent_v2.unchecked(&popped);
  }

private:
  int device_;
  std::atomic<Context> context_ = nullptr;
};

} // namespace

Devices cuda_devices() {
  Devices devices;
  if (!open_driver())
    return devices;
  const Result result = api.initialize.unchecked(0);
  if (result == no_device || result == stub_library)
    return devices;
  api.initialize.check(result);
  int count = 0;
  api.count_devices(&count);
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int device = 0;
    api.cuDeviceGet(&device, ordinal);
    devices.push_back(std::make_unique<CudaDevice>(ordinal, device));
  }
  return devices;
}

} // namespace kiln::backend

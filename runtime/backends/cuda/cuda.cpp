// NVIDIA GPUs, in each device's primary context, which the CUDA runtime and its libraries share.
#include "cuda/api.hpp"
#include "gpu/device.hpp"

#include <backends/fork.hpp>
#include <kiln/error.hpp>

#include <fmt/core.h>

#include <dlfcn.h>

#include <atomic>
#include <bit>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <shared_mutex>

namespace kiln::backend {
namespace {

using namespace cuda;
using namespace gpu;

struct CudaDriver : Driver {
#define KILN_DECLARE(function, ...) Entry<__VA_ARGS__> function;
  KILN_CUDA_FUNCTIONS(KILN_DECLARE)
  /// Bound where it is known to launch in the stream's context, whatever is current.
  Entry<const LaunchConfiguration*, Function, void**, void**> cuLaunchKernelEx;
};
constinit CudaDriver api;

ErrorText explain(Result result) {
  ErrorText text;
  api.cuGetErrorName.unchecked(result, &text.name);
  api.cuGetErrorString.unchecked(result, &text.meaning);
  return text;
}

constinit Errors errors(explain);

bool open_driver() {
  const Library library{.handle = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL), .errors = &errors};
  if (!library.handle)
    return false;
#define KILN_BIND_COMMON(function, cuda, ...) library.bind(api.function, #cuda);
#define KILN_BIND(function, ...) library.bind(api.function, #function);
  KILN_GPU_FUNCTIONS(KILN_BIND_COMMON)
  KILN_CUDA_FUNCTIONS(KILN_BIND)
  int version = 0;
  api.get_version.unchecked(&version);
  if (version >= 13000)
    library.bind(api.cuLaunchKernelEx, "cuLaunchKernelEx");
  return true;
}

std::uint32_t attribute_of(int device, DeviceAttribute which) {
  int value = 0;
  api.cuDeviceGetAttribute(&value, which, device);
  return static_cast<std::uint32_t>(value);
}

/// The driver's own is beside it.
std::string assembler_path() {
  Dl_info driver{};
  dladdr(reinterpret_cast<void*>(api.initialize.unchecked), &driver);
  return std::filesystem::path(driver.dli_fname).replace_filename("libnvidia-ptxjitcompiler.so.1");
}

/// NVIDIA's assembler shuts down at exit, in the order of its loading, and hangs if it is used after that.
std::shared_lock<std::shared_mutex> hold_assembler(const std::string& name) {
  static auto* const in_use = new std::shared_mutex;
  static bool has_shut_down = false;
  [[maybe_unused]] static const int registration = [] {
    dlopen(assembler_path().c_str(), RTLD_LAZY | RTLD_LOCAL);
    return std::atexit([] {
      // In a forked child, a thread that is gone may hold it.
      if (detail::is_forked())
        return;
      const std::scoped_lock lock(*in_use);
      has_shut_down = true;
    });
  }();
  std::shared_lock lock(*in_use);
  if (has_shut_down)
    throw CompileError(fmt::format("cannot assemble {}: the process is exiting, and the CUDA driver's "
                                   "assembler has shut down; give its bundle a cubin",
                                   name));
  return lock;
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
  const unsigned capability = (attribute(capability_major) * 10) + attribute(capability_minor);
  return {.id = fmt::format("cuda:{}", ordinal),
          .name = name.data(),
          .target = Target::for_capability(capability),
          .memory_bytes = memory_bytes,
          .limits = {{attribute(max_block_threads), attribute(max_block_x), attribute(max_block_y),
                      attribute(max_block_z), attribute(max_grid_x), attribute(max_grid_y),
                      attribute(max_grid_z), attribute(max_shared_bytes), attribute(block_registers),
                      attribute(l2_bytes), attribute(multiprocessors), attribute(threads_per_multiprocessor),
                      attribute(wave_size), 1}},
          .model = fmt::format("sm_{} under CUDA {}", capability, version),
          .assembler =
              DriverAssembler{.library = assembler_path(), .processor = fmt::format("sm_{}", capability)}};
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
  CudaProgram(GpuDevice& device, const Image& image)
      : GpuProgram(device, image), device_(device),
        max_block_threads_(attribute(FunctionAttribute::max_block_threads)) {
    // A kernel may have only 48 KiB until it asks for more.
    api.cuFuncSetAttribute(function(), FunctionAttribute::max_dynamic_shared_bytes,
                           static_cast<int>(device.description().limits[Limit::shared_bytes] -
                                            attribute(FunctionAttribute::static_shared_bytes)));
    if (image.info.stack_bytes != 0)
      require_stack(std::size_t{image.info.stack_bytes} + attribute(FunctionAttribute::local_bytes));
  }

  [[nodiscard]] std::uint32_t max_block_threads() const override { return max_block_threads_; }

  [[nodiscard]] std::uint32_t fullest_block(std::uint32_t limit) const override {
    const GpuDevice::Current current(device_);
    int blocks = 0;
    int threads = 0;
    api.cuOccupancyMaxPotentialBlockSize(&blocks, &threads, function(), nullptr, 0, static_cast<int>(limit));
    return threads == 0 ? limit : threads;
  }

  [[nodiscard]] std::optional<Resources> resources() const override {
    const GpuDevice::Current current(device_);
    const Limits& limits = device_.description().limits;
    int blocks = 0;
    int threads = 0;
    api.cuOccupancyMaxPotentialBlockSize(&blocks, &threads, function(), nullptr, 0, 0);
    return Resources{.registers = attribute(FunctionAttribute::registers),
                     .shared_bytes = attribute(FunctionAttribute::static_shared_bytes),
                     .scratch_bytes = attribute(FunctionAttribute::local_bytes),
                     .occupancy = static_cast<double>(blocks) * threads /
                                  static_cast<double>(limits[Limit::multiprocessors] *
                                                      limits[Limit::multiprocessor_threads])};
  }

private:
  [[nodiscard]] std::uint32_t attribute(FunctionAttribute which) const {
    int value = 0;
    api.cuFuncGetAttribute(&value, which, function());
    return static_cast<std::uint32_t>(value);
  }

  GpuDevice& device_;

  std::uint32_t max_block_threads_;
};

class CudaDevice final : public GpuDevice {
public:
  CudaDevice(int ordinal, int device)
      : GpuDevice(api, describe(ordinal, device), host_memory_mapped), device_(device) {}

  ~CudaDevice() override {
    if (context_)
      api.cuDevicePrimaryCtxRelease_v2.unchecked(device_);
  }

  void launch(Function function, const abi::LaunchHeader& header, Stream stream) override {
    if (is_default(stream) || !api.cuLaunchKernelEx.unchecked) {
      GpuDevice::launch(function, header, stream);
      return;
    }
    const LaunchConfiguration configuration{.grid = header.grid_size,
                                            .block = header.block_size,
                                            .shared_bytes = header.dynamic_shared_bytes,
                                            .stream = stream};
    void* parameter = const_cast<abi::LaunchHeader*>(&header);
    api.cuLaunchKernelEx(&configuration, function, &parameter, nullptr);
  }

  void copy(void* destination, const void* source, std::size_t bytes, Stream stream) const override {
    api.cuMemcpyAsync(destination, source, bytes, stream);
  }

  void assemble(Image& image) override {
    const std::shared_lock assembler = hold_assembler(image.info.name);
    const Current current(*this);
    std::array<char, 4096> log{};
    std::array options{JitOption::error_log, JitOption::error_log_bytes, JitOption::line_tables};
    const std::uintptr_t has_lines = has_line_tables(image.code) ? 1 : 0;
    // The driver takes every option's value as a pointer
    std::array<void*, 3> values{log.data(), std::bit_cast<void*>(log.size() - 1),
                                std::bit_cast<void*>(has_lines)};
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
    return std::make_unique<CudaProgram>(*this, image);
  }

protected:
  std::optional<int> enter() override {
    // A context takes hundreds of megabytes, so a device that is only listed gets none.
    Context own = context_;
    if (!own) {
      api.cuDevicePrimaryCtxRetain(&own, device_);
      if (context_.exchange(own))
        api.cuDevicePrimaryCtxRelease_v2(device_);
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
  if (static const bool is_open = open_driver(); !is_open)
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
    if (attribute_of(device, DeviceAttribute::compute_mode) != compute_prohibited)
      devices.push_back(std::make_unique<CudaDevice>(ordinal, device));
  }
  return devices;
}

} // namespace kiln::backend

// NVIDIA GPUs, in each device's primary context, which the CUDA runtime and its libraries share.
#include "driver.hpp"

#include <backends/backend.hpp>
#include <kiln/error.hpp>

#include <fmt/core.h>

#include <mutex>

namespace kiln::backend {
namespace {

using namespace cuda;

/// Makes a context current for one call, and leaves the application's as it was.
class CurrentContext {
public:
  explicit CurrentContext(Context context) noexcept {
    Context current = nullptr;
    driver.cuCtxGetCurrent.unchecked(&current);
    // If this fails, so does the call that it is for.
    is_pushed_ = current != context && driver.cuCtxPushCurrent.unchecked(context) == success;
  }
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;
  ~CurrentContext() {
    if (Context popped = nullptr; is_pushed_)
      driver.cuCtxPopCurrent.unchecked(&popped);
  }

private:
  bool is_pushed_ = false;
};

class CudaProgram final : public Program {
public:
  CudaProgram(Context context, const Image& image, const Limits& limits) : module_(nullptr, {context}) {
    const CurrentContext current(context);
    module_.reset(assemble(image));
    driver.cuModuleGetFunction(&function_, module_.get(), image.info.symbol.c_str());
    max_block_threads_ = static_cast<std::uint32_t>(attribute(FunctionAttribute::max_block_threads));
    // A kernel may have only 48 KiB until it asks for more.
    driver.cuFuncSetAttribute(function_, FunctionAttribute::max_dynamic_shared_bytes,
                              static_cast<int>(limits.shared_bytes) -
                                  attribute(FunctionAttribute::static_shared_bytes));
    if (image.info.stack_bytes != 0)
      require_stack(std::size_t{image.info.stack_bytes} + attribute(FunctionAttribute::local_bytes));
  }

  [[nodiscard]] std::uint32_t max_block_threads() const override { return max_block_threads_; }
  [[nodiscard]] Function function() const { return function_; }

private:
  struct Unload {
    Context context;
    void operator()(Module module) const {
      const CurrentContext current(context);
      driver.cuModuleUnload.unchecked(module);
    }
  };

  /// The context has one size for all its threads' stacks, which starts at 1 KiB.
  static void require_stack(std::size_t bytes) {
    static std::mutex growing;
    const std::scoped_lock lock(growing);
    std::size_t present = 0;
    driver.cuCtxGetLimit(&present, stack_size_limit);
    if (present < bytes)
      driver.cuCtxSetLimit(stack_size_limit, bytes);
  }

  static Module assemble(const Image& image) {
    std::array<char, 4096> log{};
    std::array options{JitOption::error_log, JitOption::error_log_bytes};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes every option's value as a pointer
    std::array<void*, 2> values{log.data(), reinterpret_cast<void*>(log.size() - 1)};
    Module module = nullptr;
    const Result result = driver.cuModuleLoadDataEx.unchecked(&module, image.code.c_str(), options.size(),
                                                              options.data(), values.data());
    if (result == invalid_ptx)
      throw CompileError(fmt::format("the CUDA driver cannot assemble {}:\n{}", image.info.name, log.data()));
    driver.cuModuleLoadDataEx.check(result);
    return module;
  }

  [[nodiscard]] int attribute(FunctionAttribute which) const {
    int value = 0;
    driver.cuFuncGetAttribute(&value, which, function_);
    return value;
  }

  std::unique_ptr<ModuleObject, Unload> module_;
  Function function_ = nullptr;
  std::uint32_t max_block_threads_ = 0;
};

class CudaQueue final : public Queue {
public:
  explicit CudaQueue(Context context) : context_(context) {
    const CurrentContext current(context_);
    driver.cuStreamCreate(&stream_, stream_non_blocking);
  }
  ~CudaQueue() override {
    const CurrentContext current(context_);
    driver.cuStreamDestroy.unchecked(stream_);
  }

  void launch(const Program& program, const abi::LaunchHeader& header) override {
    const CurrentContext current(context_);
    void* parameter = const_cast<abi::LaunchHeader*>(&header);
    const auto& grid = header.grid_size;
    const auto& block = header.block_size;
    driver.cuLaunchKernel(static_cast<const CudaProgram&>(program).function(), grid[0], grid[1], grid[2],
                          block[0], block[1], block[2], header.dynamic_shared_bytes, stream_, &parameter,
                          nullptr);
  }

  void copy(void* destination, const void* source, std::size_t bytes) override {
    const CurrentContext current(context_);
    driver.cuMemcpyAsync(destination, source, bytes, stream_);
  }

  void fill_with_zeros(void* destination, std::size_t bytes) override {
    const CurrentContext current(context_);
    driver.cuMemsetD8Async(destination, 0, bytes, stream_);
  }

  void call(void (*function)(void*), void* data) override {
    const CurrentContext current(context_);
    driver.cuLaunchHostFunc(stream_, function, data);
  }

  void wait() override {
    const CurrentContext current(context_);
    driver.cuStreamSynchronize(stream_);
  }

  [[nodiscard]] void* native_handle() const override { return stream_; }

private:
  Context context_;
  Stream stream_ = nullptr;
};

class CudaDevice final : public Device {
public:
  explicit CudaDevice(int ordinal) {
    using enum DeviceAttribute;
    driver.cuDeviceGet(&device_, ordinal);
    std::array<char, 256> name{};
    driver.cuDeviceGetName(name.data(), name.size() - 1, device_);
    description_ = {
        .id = fmt::format("cuda:{}", ordinal),
        .name = name.data(),
        .target = {.isa = Isa::ptx,
                   .processor =
                       fmt::format("sm_{}{}", attribute(capability_major), attribute(capability_minor))},
        .multiprocessors = attribute(multiprocessors),
        .limits = {.block = {attribute(max_block_x), attribute(max_block_y), attribute(max_block_z)},
                   .grid = {attribute(max_grid_x), attribute(max_grid_y), attribute(max_grid_z)},
                   .shared_bytes = attribute(max_shared_bytes)}};
    driver.cuDeviceTotalMem(&description_.memory_bytes, device_);
  }

  [[nodiscard]] const Description& description() const override { return description_; }

  void* allocate(std::size_t bytes, Memory kind) override {
    const CurrentContext current(context());
    void* address = nullptr;
    if (kind == Memory::mapped)
      driver.cuMemHostAlloc(&address, bytes, host_memory_mapped);
    else if (const Result result = driver.cuMemAlloc.unchecked(&address, bytes); result != out_of_memory)
      driver.cuMemAlloc.check(result);
    return address;
  }

  void release(void* address, Memory kind) noexcept override {
    const CurrentContext current(context_);
    (kind == Memory::mapped ? driver.cuMemFreeHost : driver.cuMemFree).unchecked(address);
  }

  std::unique_ptr<Queue> create_queue() override { return std::make_unique<CudaQueue>(context()); }
  std::unique_ptr<Program> load(const Image& image) override {
    return std::make_unique<CudaProgram>(context(), image, description_.limits);
  }

private:
  [[nodiscard]] std::uint32_t attribute(DeviceAttribute which) const {
    int value = 0;
    driver.cuDeviceGetAttribute(&value, which, device_);
    return static_cast<std::uint32_t>(value);
  }

  /// A context takes hundreds of megabytes, so a device that is only listed gets none.
  Context context() {
    const std::scoped_lock lock(context_mutex_);
    if (!context_)
      driver.cuDevicePrimaryCtxRetain(&context_, device_);
    return context_;
  }

  int device_ = 0;
  Description description_{};
  std::mutex context_mutex_;
  Context context_ = nullptr;
};

} // namespace

std::vector<std::unique_ptr<Device>> cuda_devices() {
  std::vector<std::unique_ptr<Device>> devices;
  if (!open_driver())
    return devices;
  const Result result = driver.cuInit.unchecked(0);
  if (result == no_device || result == stub_library)
    return devices;
  driver.cuInit.check(result);
  int count = 0;
  driver.cuDeviceGetCount(&count);
  for (int ordinal = 0; ordinal < count; ++ordinal)
    devices.push_back(std::make_unique<CudaDevice>(ordinal));
  return devices;
}

} // namespace kiln::backend

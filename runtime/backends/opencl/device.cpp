#include "opencl/device.hpp"

#include "opencl/program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace kiln::backend {
namespace opencl {
namespace {

/// A driver may refuse a larger one, so the start of an allocation is found by hand.
constexpr cl_uint promised_alignment = 128;

Limits limits_of(cl_device_id device) {
  const auto number = [&]<class T>(T, cl_device_info which) {
    return static_cast<long>(cl().GetDeviceInfo.get<T>(device, which));
  };
  const long threads =
      std::min<long>(number(std::size_t{}, CL_DEVICE_MAX_WORK_GROUP_SIZE), abi::max_block_threads);
  const auto sizes = cl().GetDeviceInfo.get<std::array<long, 16>>(device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  // OpenCL states no limit for a grid, or for registers. These are NVIDIA's.
  return {{threads, std::min(sizes[0], threads), std::min(sizes[1], threads), std::min(sizes[2], threads),
           std::numeric_limits<std::int32_t>::max(), 65535, 65535,
           number(cl_ulong{}, CL_DEVICE_LOCAL_MEM_SIZE), 65536,
           number(cl_ulong{}, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE),
           number(cl_uint{}, CL_DEVICE_MAX_COMPUTE_UNITS), threads, 32,
           number(cl_device_fp_config{}, CL_DEVICE_DOUBLE_FP_CONFIG) != 0}};
}

template <class Handle, class List> std::vector<Handle> list_with(List list) {
  cl_uint count = 0;
  // It is an error to have none.
  if (list(0, nullptr, &count) != CL_SUCCESS)
    return {};
  std::vector<Handle> handles(count);
  return count != 0 && list(count, handles.data(), nullptr) == CL_SUCCESS ? handles : std::vector<Handle>();
}

std::vector<cl_device_id> all_devices() {
  std::vector<cl_device_id> devices;
  for (cl_platform_id platform : list_with<cl_platform_id>(cl().GetPlatformIDs.unchecked))
    std::ranges::copy(list_with<cl_device_id>([&](auto... rest) {
                        return cl().GetDeviceIDs.unchecked(platform, CL_DEVICE_TYPE_ALL, rest...);
                      }),
                      std::back_inserter(devices));
  return devices;
}

bool covers(const auto& ranges, const void* address) {
  const auto after = ranges.upper_bound(const_cast<void*>(address));
  return after != ranges.begin() &&
         std::less()(static_cast<const char*>(address),
                     static_cast<const char*>(std::prev(after)->first) + std::prev(after)->second);
}

} // namespace

OpenclDevice::OpenclDevice(cl_device_id handle, std::string id, cl_context context) : handle_(handle) {
  const auto& info = cl().GetDeviceInfo;
  // Before OpenCL 2 the question is an error.
  info.unchecked(handle, CL_DEVICE_SVM_CAPABILITIES, sizeof svm_, &svm_, nullptr);
  auto* const platform = info.get<cl_platform_id>(handle, CL_DEVICE_PLATFORM);
  description_ = {.id = std::move(id),
                  .name = fmt::format("{} ({})", info.text(handle, CL_DEVICE_NAME),
                                      cl().GetPlatformInfo.text(platform, CL_PLATFORM_NAME)),
                  .target = Target::parse("spirv"),
                  .memory_bytes = info.get<cl_ulong>(handle, CL_DEVICE_GLOBAL_MEM_SIZE),
                  .limits = limits_of(handle),
                  .has_pinned_memory = has_svm(CL_DEVICE_SVM_FINE_GRAIN_BUFFER)};
  description_.model = description_.name + info.text(handle, CL_DRIVER_VERSION) +
                       cl().GetPlatformInfo.text(platform, CL_PLATFORM_VERSION);
  if (context) {
    cl().RetainContext(context);
    context_.reset(context);
  }
}

cl_context OpenclDevice::context() {
  std::call_once(makes_context_, [this] {
    if (!has_svm(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER))
      throw DeviceError(description_.name + " lacks shared virtual memory");
    if (!context_)
      context_.reset(cl().CreateContext(nullptr, 1, &handle_, nullptr, nullptr));
  });
  return context_.get();
}

bool OpenclDevice::has_extension(const std::string& name) const {
  return (cl().GetDeviceInfo.text(handle_, CL_DEVICE_EXTENSIONS) + ' ').find(name + ' ') != std::string::npos;
}

void* OpenclDevice::allocate(std::size_t bytes, Memory kind) {
  cl_svm_mem_flags flags = CL_MEM_READ_WRITE;
  if (kind != Memory::device && !description_.has_pinned_memory)
    throw DeviceError(description_.name +
                      " lacks fine-grained shared virtual memory, and so pinned and managed memory");
  if (kind != Memory::device)
    flags |= CL_MEM_SVM_FINE_GRAIN_BUFFER | (has_svm(CL_DEVICE_SVM_ATOMICS) ? CL_MEM_SVM_ATOMICS : 0);
  const std::scoped_lock lock(mutex_);
  if (!own_queue_)
    own_queue_ = new_queue();
  if (bytes > description_.memory_bytes - allocated_bytes_)
    return nullptr;
  auto* const base = static_cast<std::byte*>(cl().SVMAlloc.unchecked(
      context(), flags, bytes + memory_alignment - promised_alignment, promised_alignment));
  if (!base)
    return nullptr;
  // Some take the memory only when it is first used, and would report its lack at some later launch.
  constexpr char zero = 0;
  if (cl().EnqueueSVMMemFill.unchecked(own_queue_.get(), base, &zero, 1, 1, 0, nullptr, nullptr) !=
          CL_SUCCESS ||
      cl().Finish.unchecked(own_queue_.get()) != CL_SUCCESS) {
    cl().SVMFree.unchecked(context(), base);
    return nullptr;
  }
  allocated_[base] = bytes + memory_alignment - promised_alignment;
  allocated_bytes_ += bytes;
  ++memory_version_;
  return base + (-reinterpret_cast<std::uintptr_t>(base) % memory_alignment);
}

void OpenclDevice::release(void* address, Memory /*kind*/) noexcept {
  const std::scoped_lock lock(mutex_);
  const auto found = std::prev(allocated_.upper_bound(address));
  cl().SVMFree.unchecked(context_.get(), found->first);
  allocated_bytes_ -= found->second - (memory_alignment - promised_alignment);
  allocated_.erase(found);
  ++memory_version_;
}

bool OpenclDevice::is_svm(const void* address) {
  const std::scoped_lock lock(mutex_);
  return covers(allocated_, address) || covers(adopted_, address);
}

bool OpenclDevice::can_reach(const void* address) {
  return has_svm(CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) || is_svm(address);
}

bool OpenclDevice::adopt(void* address, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  adopted_.emplace(address, bytes);
  ++memory_version_;
  return true;
}

void OpenclDevice::disown(void* address) noexcept {
  const std::scoped_lock lock(mutex_);
  adopted_.erase(adopted_.find(address));
  ++memory_version_;
}

void OpenclDevice::declare_memory(cl_kernel kernel, std::uint64_t& version) {
  const std::scoped_lock lock(mutex_);
  if (has_svm(CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) || version == memory_version_ || allocated_.empty())
    return;
  std::vector<void*> addresses;
  std::ranges::copy(std::views::keys(allocated_), std::back_inserter(addresses));
  std::ranges::copy(std::views::keys(adopted_), std::back_inserter(addresses));
  cl().SetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, addresses.size() * sizeof(void*),
                         static_cast<const void*>(addresses.data()));
  version = memory_version_;
}

Owned<cl_command_queue> OpenclDevice::new_queue() {
  constexpr std::array<cl_queue_properties, 3> properties{CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
  return Owned<cl_command_queue>(
      cl().CreateCommandQueueWithProperties(context(), handle_, properties.data()));
}

std::unique_ptr<Queue> OpenclDevice::create_queue() { return make_queue(*this, new_queue()); }

std::unique_ptr<Queue> OpenclDevice::adopt_queue(void* native) {
  auto* const queue = static_cast<cl_command_queue>(native);
  const auto& info = cl().GetCommandQueueInfo;
  if (info.get<cl_context>(queue, CL_QUEUE_CONTEXT) != context() ||
      info.get<cl_device_id>(queue, CL_QUEUE_DEVICE) != handle_)
    throw Error("the queue has another OpenCL context or device; adopt it on Device::of_opencl_queue(queue)");
  if ((info.get<cl_command_queue_properties>(queue, CL_QUEUE_PROPERTIES) &
       CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0)
    throw Error("a stream runs its work in order, and the queue does not");
  cl().RetainCommandQueue(queue);
  return make_queue(*this, Owned<cl_command_queue>(queue));
}

void OpenclDevice::assemble(Image& image) {
  if (!image.info.is_opencl_c && is_spirv(image.code))
    image.cubin = binary_of(build_spirv(*this, image).get());
}

Image OpenclDevice::build(const SourceText& source) { return build_source(*this, source); }

std::unique_ptr<Program> OpenclDevice::load(const Image& image) {
  const Hash key = hash_bytes(image.loadable());
  std::unique_lock lock(mutex_);
  std::erase_if(programs_, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<_cl_program> program = programs_[key].lock();
  lock.unlock();
  if (!program) {
    program = build_binary(*this, image.loadable());
    lock.lock();
    programs_[key] = program;
  }
  return std::make_unique<OpenclProgram>(*this, std::move(program), image.info);
}

} // namespace opencl

Devices opencl_devices() {
  Devices devices;
  if (opencl::has_loader())
    for (cl_device_id handle : opencl::all_devices())
      devices.push_back(
          std::make_unique<opencl::OpenclDevice>(handle, fmt::format("opencl:{}", devices.size())));
  return devices;
}

std::unique_ptr<Device> opencl_device_of(void* queue) {
  const auto& info = opencl::cl().GetCommandQueueInfo;
  auto* const handle = info.get<cl_device_id>(static_cast<cl_command_queue>(queue), CL_QUEUE_DEVICE);
  const std::vector<cl_device_id> all = opencl::all_devices();
  return std::make_unique<opencl::OpenclDevice>(
      handle, fmt::format("opencl:{}", std::ranges::find(all, handle) - all.begin()),
      info.get<cl_context>(static_cast<cl_command_queue>(queue), CL_QUEUE_CONTEXT));
}

} // namespace kiln::backend

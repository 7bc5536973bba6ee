// AMD GPUs, through HIP's runtime.
#include "gpu/device.hpp"
#include "hip/api.hpp"

#include <kiln/error.hpp>

#include <fmt/core.h>

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>

namespace kiln::backend {
namespace {

using namespace gpu;
using namespace hip;

struct HipDriver : Driver {
#define KILN_DECLARE(function, ...) Entry<__VA_ARGS__> function;
#define KILN_DECLARE_TEXT(function) ErrorFunction function = nullptr;
  KILN_HIP_FUNCTIONS(KILN_DECLARE)
  KILN_HIP_ERROR_FUNCTIONS(KILN_DECLARE_TEXT)
};
constinit HipDriver api;

ErrorText explain(Result result) {
  return {.name = api.hipGetErrorName(result), .meaning = api.hipGetErrorString(result)};
}

constexpr std::array names{"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"};

void* applications_library() {
  for (const char* name : names)
    if (void* loaded = dlopen(name, RTLD_NOW | RTLD_NOLOAD))
      return loaded;
  return nullptr;
}

/// Null where ROCm is not installed.
void* open_library() {
  // Two runtimes in one process would not know each other's memory.
  if (void* loaded = applications_library())
    return loaded;

  std::vector<std::string> directories{"", "/opt/rocm/lib/"};
  if (const char* root = std::getenv("ROCM_PATH"); root && *root)
    directories.insert(directories.begin(), fmt::format("{}/lib/", root));
  for (const std::string& directory : directories)
    for (const char* name : names) {
      const std::string path = directory + name;
      if (void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL))
        return library;
      if (const std::string problem = dlerror(); !problem.starts_with(path + ": cannot open"))
        throw DeviceError(fmt::format("cannot load {}: {}", path, problem));
    }
  return nullptr;
}

constinit Errors errors(explain);

bool open_driver() {
  const Library library{.handle = open_library(), .errors = &errors};
  if (!library.handle)
    return false;
#define KILN_BIND_COMMON(function, cuda, hip, ...) library.bind(api.function, #hip);
#define KILN_BIND(function, ...) library.bind(api.function, #function);
#define KILN_BIND_TEXT(function) api.function = reinterpret_cast<ErrorFunction>(library.symbol(#function));
  KILN_GPU_FUNCTIONS(KILN_BIND_COMMON)
  KILN_HIP_FUNCTIONS(KILN_BIND)
  KILN_HIP_ERROR_FUNCTIONS(KILN_BIND_TEXT)
  return true;
}

Description describe(int ordinal, const Properties& properties) {
  // A launch refuses more blocks in y and z than this, whatever the properties say.
  constexpr unsigned most_blocks = 65535;
  const auto& [x, y, z] = properties.max_grid;
  return {.id = fmt::format("hip:{}", ordinal),
          .name = properties.name.data(),
          .target = Target::parse(properties.target.data()),
          .memory_bytes = properties.memory_bytes,
          .limits = {{properties.block_threads, properties.max_block[0], properties.max_block[1],
                      properties.max_block[2], std::min(x, abi::max_count), std::min(y, most_blocks),
                      std::min(z, most_blocks), static_cast<long>(properties.shared_bytes),
                      properties.registers, properties.l2_bytes, properties.multiprocessors,
                      properties.multiprocessor_threads, properties.wave_size, 1}},
          .max_threads = std::numeric_limits<std::uint32_t>::max()};
}

class HipDevice final : public GpuDevice {
public:
  HipDevice(int ordinal, const Properties& properties)
      : GpuDevice(api, describe(ordinal, properties), host_memory_flags), ordinal_(ordinal) {}

  void copy(void* destination, const void* source, std::size_t bytes, Stream stream) const override {
    api.hipMemcpyAsync(destination, source, bytes, copy_by_address, stream);
  }

protected:
  std::optional<int> enter() override {
    int current = ordinal_;
    api.hipGetDevice.unchecked(&current);
    return current != ordinal_ && api.hipSetDevice.unchecked(ordinal_) == success ? std::optional(current)
                                                                                  : std::nullopt;
  }

  void leave(int previous) noexcept override { api.hipSetDevice.unchecked(previous); }

private:
  int ordinal_;
};

} // namespace

bool shows_signs_of_amd() { return access("/dev/kfd", F_OK) == 0 || applications_library(); }

Devices hip_devices() {
  Devices devices;
  if (static const bool is_open = open_driver(); !is_open)
    return devices;
  const Result result = api.initialize.unchecked(0);
  if (result == no_device || result == invalid_device)
    return devices;
  api.initialize.check(result);
  int count = 0;
  if (const Result counted = api.count_devices.unchecked(&count); counted != no_device)
    api.count_devices.check(counted);
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    Properties properties{};
    api.hipGetDeviceProperties(&properties, ordinal);
    if (properties.compute_mode != compute_prohibited)
      devices.push_back(std::make_unique<HipDevice>(ordinal, properties));
  }
  return devices;
}

} // namespace kiln::backend

// Defined against AMD's own header, so that the signatures are HIP's.
#include "double.hpp"

#include <hip/hip_runtime_api.h>

#include <elf.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name,
// misc-use-internal-linkage)
struct ihipStream_t {
  int device;
};
struct ihipEvent_t {
  int device;
};
struct ihipModule_t {
  int device;
  std::string code;
};

hip_double::State& hip_double::state() {
  static auto* const state = new State;
  return *state;
}

namespace {

using hip_double::state;
thread_local int current = 0;

template <class Work> hipError_t call(const std::string& name, Work work) {
  state().calls.push_back(name);
  if (const char* setting = std::getenv("HIP_DOUBLE_FAIL");
      setting && std::string(setting).starts_with(name + '='))
    return static_cast<hipError_t>(std::strtol(setting + name.size() + 1, nullptr, 10));
  if (const auto failure = state().failures.extract(name))
    return static_cast<hipError_t>(failure.mapped());
  work();
  return hipSuccess;
}

void require(bool holds, const char* rule) {
  if (!holds)
    state().misuses.push_back(state().calls.back() + ": " + rule);
}

template <class T> T* made(T* object, const char* kind) {
  state().live[object] = kind;
  return object;
}

void release(void* object, const char* kind) {
  const auto entry = state().live.extract(object);
  require(entry && entry.mapped() == kind, "releases what was made for it");
}

template <class T> void use(T* object) {
  require(state().live.contains(object) && object->device == current,
          "has a live handle of the current device");
}

void* memory(std::size_t bytes, const char* kind) {
  return made(std::aligned_alloc(256, (bytes + 255) / 256 * 256), kind);
}

/// The MessagePack number after the first `key`.
std::size_t metadata(const std::string& code, const std::string& key) {
  const auto* number = reinterpret_cast<const unsigned char*>(&code.at(code.find(key) + key.size()));
  if (number[0] == 0xCD)
    return (number[1] * 256U) + number[2];
  return number[0] == 0xCC ? number[1] : number[0];
}

} // namespace

hipError_t hipInit(unsigned /*flags*/) {
  return call(__func__, [] {});
}
hipError_t hipRuntimeGetVersion(int* version) {
  return call(__func__, [=] { *version = 70000000; });
}
hipError_t hipGetDeviceCount(int* count) {
  return call(__func__, [=] { *count = hip_double::chips.size(); });
}
const char* hipGetErrorName(hipError_t error) {
  return error == hipErrorOutOfMemory ? "hipErrorOutOfMemory" : "hipErrorOther";
}
const char* hipGetErrorString(hipError_t /*error*/) { return "as the test asked"; }

hipError_t hipGetDevice(int* device) {
  *device = current;
  return hipSuccess;
}
hipError_t hipSetDevice(int device) {
  current = device;
  return hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  return call(__func__, [=] {
    std::memset(properties, 0, sizeof *properties);
    std::string("Test double").copy(properties->name, sizeof properties->name);
    std::string(hip_double::chips.at(device)).copy(properties->gcnArchName, sizeof properties->gcnArchName);
    properties->totalGlobalMem = std::size_t{2} << 30U;
    properties->sharedMemPerBlock = 64 << 10;
    properties->multiProcessorCount = 2 - device;
    properties->maxThreadsPerBlock = 1024;
    properties->warpSize = device == 0 ? 64 : 32;
    properties->computeMode = std::getenv("HIP_DOUBLE_PROHIBITED") && device == 0 ? hipComputeModeProhibited
                                                                                  : hipComputeModeDefault;
    std::fill_n(properties->maxThreadsDim, 3, 1024);
    std::fill_n(properties->maxGridSize, 3, INT32_MAX);
  });
}

hipError_t hipMalloc(void** address, std::size_t bytes) {
  return call(__func__, [=] { *address = memory(bytes, "memory"); });
}
hipError_t hipMallocManaged(void** address, std::size_t bytes, unsigned flags) {
  return call(__func__, [=] {
    require(flags == hipMemAttachGlobal, "is for every stream");
    *address = memory(bytes, "memory");
  });
}
hipError_t hipHostMalloc(void** address, std::size_t bytes, unsigned flags) {
  return call(__func__, [=] {
    require((flags & hipHostMallocCoherent) != 0, "is coherent");
    *address = memory(bytes, "pinned");
  });
}
hipError_t hipFree(void* address) {
  return call(__func__, [=] {
    release(address, "memory");
    std::free(address);
  });
}
hipError_t hipHostFree(void* address) {
  return call(__func__, [=] {
    release(address, "pinned");
    std::free(address);
  });
}

hipError_t hipMemcpyAsync(void* to, const void* from, std::size_t bytes, hipMemcpyKind kind,
                          hipStream_t stream) {
  return call(__func__, [=] {
    use(stream);
    require(kind == hipMemcpyDefault, "goes by the addresses");
    std::memcpy(to, from, bytes);
  });
}
hipError_t hipMemsetD8Async(hipDeviceptr_t to, unsigned char byte, std::size_t bytes, hipStream_t stream) {
  return call(__func__, [=] {
    use(stream);
    std::memset(to, byte, bytes);
  });
}

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned /*flags*/) {
  return call(__func__, [=] { *stream = made(new ihipStream_t{current}, "stream"); });
}
hipError_t hipStreamDestroy(hipStream_t stream) {
  return call(__func__, [=] {
    release(stream, "stream");
    delete stream;
  });
}
hipError_t hipStreamSynchronize(hipStream_t stream) {
  return call(__func__, [=] { use(stream); });
}
hipError_t hipStreamQuery(hipStream_t stream) {
  const hipError_t result = call(__func__, [=] { use(stream); });
  return state().is_busy ? hipErrorNotReady : result;
}
hipError_t hipStreamIsCapturing(hipStream_t /*stream*/, hipStreamCaptureStatus* status) {
  *status = state().is_capturing ? hipStreamCaptureStatusActive : hipStreamCaptureStatusNone;
  return hipSuccess;
}
hipError_t hipPointerGetAttribute(void* value, hipPointer_attribute /*attribute*/, hipDeviceptr_t address) {
  *static_cast<void**>(value) = address;
  return state().live.contains(address) ? hipSuccess : hipErrorInvalidValue;
}
hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned /*flags*/) {
  return call(__func__, [=] {
    use(stream);
    use(event);
  });
}
hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void* data,
                                unsigned /*flags*/) {
  return call(__func__, [=] {
    use(stream);
    callback(stream, hipSuccess, data);
  });
}

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned /*flags*/) {
  return call(__func__, [=] { *event = made(new ihipEvent_t{current}, "event"); });
}
hipError_t hipEventDestroy(hipEvent_t event) {
  return call(__func__, [=] {
    release(event, "event");
    delete event;
  });
}
hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  return call(__func__, [=] {
    use(event);
    use(stream);
  });
}
hipError_t hipEventQuery(hipEvent_t event) {
  const hipError_t result = call(__func__, [=] { use(event); });
  return state().is_busy ? hipErrorNotReady : result;
}
hipError_t hipEventSynchronize(hipEvent_t event) {
  return call(__func__, [=] { use(event); });
}
hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop) {
  return call(__func__, [=] {
    use(start);
    use(stop);
    *milliseconds = 1.5F;
  });
}

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  return call(__func__, [=] {
    Elf64_Ehdr header;
    std::memcpy(&header, image, sizeof header);
    const std::string code(static_cast<const char*>(image),
                           header.e_shoff + (std::size_t{header.e_shnum} * header.e_shentsize));
    const std::string chip = hip_double::chips.at(current);
    require(header.e_machine == EM_AMDGPU &&
                code.find("--" + chip.substr(0, chip.find(':'))) != std::string::npos,
            "is for the current device");
    *module = made(new ihipModule_t{.device = current, .code = code}, "module");
  });
}
hipError_t hipModuleUnload(hipModule_t module) {
  return call(__func__, [=] {
    release(module, "module");
    delete module;
  });
}
hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  return call(__func__, [=] {
    use(module);
    require(module->code.find(std::string(name) + ".kd") != std::string::npos, "names a kernel");
    *function = reinterpret_cast<hipFunction_t>(module);
  });
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                 unsigned x, unsigned y, unsigned z, unsigned shared_bytes,
                                 hipStream_t stream, void** parameters, void** extra) {
  return call(__func__, [=] {
    auto* const module = reinterpret_cast<hipModule_t>(function);
    use(module);
    use(stream);
    const std::string& code = module->code;
    require(!extra && metadata(code, "\xA7.offset") == 0, "has one parameter");
    require(std::size_t{x} * y * z <= metadata(code, ".max_flat_workgroup_size"),
            "is within the kernel's bound");
    require(std::uint64_t{grid_x} * x <= UINT32_MAX && grid_y <= 65536 && grid_z <= 65536,
            "is within HIP's bounds");
    state().launches.push_back(
        {.device = current,
         .code_object = code,
         .grid = {grid_x, grid_y, grid_z},
         .block = {x, y, z},
         .shared_bytes = shared_bytes,
         .bytes = {static_cast<const char*>(parameters[0]), metadata(code, "\xA5.size")}});
  });
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name,
// misc-use-internal-linkage)

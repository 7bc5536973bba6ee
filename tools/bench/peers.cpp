#include "peers.hpp"

#include "support/process.hpp"

#include <kiln/stream.hpp>

#include <fmt/core.h>
#include <nvrtc.h>

#include <algorithm>

namespace bench {
namespace {

void check(nvrtcResult result) {
  if (result != NVRTC_SUCCESS)
    throw std::runtime_error(nvrtcGetErrorString(result));
}

} // namespace

void check(CUresult result) {
  const char* text = nullptr;
  if (result != CUDA_SUCCESS)
    throw std::runtime_error(cuGetErrorString(result, &text) == CUDA_SUCCESS ? text
                                                                             : "the CUDA driver failed");
}

std::string compile_with_nvrtc(const std::string& source, std::vector<std::string> flags) {
  nvrtcProgram program = nullptr;
  check(nvrtcCreateProgram(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr));
  flags.push_back("-arch=" + kiln::Device::current().target());
  std::vector<const char*> options;
  std::ranges::transform(flags, std::back_inserter(options), &std::string::c_str);
  if (nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data()) != NVRTC_SUCCESS) {
    std::size_t size = 0;
    check(nvrtcGetProgramLogSize(program, &size));
    std::string log(size, '\0');
    check(nvrtcGetProgramLog(program, log.data()));
    throw std::runtime_error(log);
  }
  std::size_t size = 0;
  check(nvrtcGetCUBINSize(program, &size));
  std::string cubin(size, '\0');
  check(nvrtcGetCUBIN(program, cubin.data()));
  check(nvrtcDestroyProgram(&program));
  return cubin;
}

std::string compile_with_nvcc(const std::string& source) {
  const test::TemporaryDirectory directory;
  test::output_of({"nvcc", "-O3", "-cubin", "-arch=" + kiln::Device::current().target(),
                   directory.write("kernel.cu", source), "-o", directory / "kernel.cubin"});
  return test::read_file(directory / "kernel.cubin");
}

std::string nvrtc_version() {
  int major = 0;
  int minor = 0;
  check(nvrtcVersion(&major, &minor));
  return fmt::format("{}.{}", major, minor);
}

PeerKernel::PeerKernel(const std::string& cubin, const std::string& name) {
  CUmodule module = nullptr;
  check(cuModuleLoadData(&module, cubin.data()));
  module_.reset(module);
  check(cuModuleGetFunction(&function_, module, name.c_str()));
}

} // namespace bench

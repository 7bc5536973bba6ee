#include "peers.hpp"

#include <kiln/stream.hpp>

#include <fmt/core.h>
#include <nvrtc.h>

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <sstream>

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

std::string compile_with_nvrtc(const std::string& source) {
  nvrtcProgram program = nullptr;
  check(nvrtcCreateProgram(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr));
  const std::string architecture = "-arch=" + kiln::Device::current().target();
  const std::array options{architecture.c_str(), "--no-cache"};
  check(nvrtcCompileProgram(program, options.size(), options.data()));
  std::size_t size = 0;
  check(nvrtcGetCUBINSize(program, &size));
  std::string cubin(size, '\0');
  check(nvrtcGetCUBIN(program, cubin.data()));
  check(nvrtcDestroyProgram(&program));
  return cubin;
}

std::string compile_with_nvcc(const std::string& source) {
  std::string directory = std::filesystem::temp_directory_path() / "kiln-bench-XXXXXX";
  if (!mkdtemp(directory.data()))
    throw std::runtime_error("cannot create a temporary directory");
  const std::string input = directory + "/kernel.cu";
  const std::string output = directory + "/kernel.cubin";
  std::ofstream(input) << source;

  const std::string architecture = "-arch=" + kiln::Device::current().target();
  const std::array<const char*, 8> command{"nvcc",        "-O3", "-cubin",       architecture.c_str(),
                                           input.c_str(), "-o",  output.c_str(), nullptr};
  pid_t process = 0;
  int status = 1;
  if (posix_spawnp(&process, command[0], nullptr, nullptr, const_cast<char**>(command.data()), environ) == 0)
    waitpid(process, &status, 0);
  std::ostringstream cubin;
  cubin << std::ifstream(output).rdbuf();
  std::filesystem::remove_all(directory);
  if (status != 0)
    throw std::runtime_error("nvcc failed, or is not on the PATH");
  return cubin.str();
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

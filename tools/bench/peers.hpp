// NVIDIA's own compilers and driver, which Kiln is measured against.
#pragma once

#include <cuda.h>

#include <memory>
#include <string>
#include <vector>

namespace bench {

void check(CUresult result);

/// Each returns a cubin for the current device.
std::string compile_with_nvrtc(const std::string& source, std::vector<std::string> flags = {"--no-cache"});
std::string compile_with_nvcc(const std::string& source);
std::string nvrtc_version();

class PeerKernel {
public:
  PeerKernel(const std::string& cubin, const std::string& name);

  [[nodiscard]] CUfunction function() const { return function_; }

private:
  std::unique_ptr<CUmod_st, CUresult (*)(CUmodule)> module_{nullptr, cuModuleUnload};
  CUfunction function_ = nullptr;
};

} // namespace bench

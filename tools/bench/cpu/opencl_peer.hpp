// A kernel in OpenCL C, built and launched through OpenCL's own API on its first device.
#pragma once

#include "suite.hpp"

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>

#include <functional>
#include <vector>

namespace bench {

class OpenclPeer {
public:
  OpenclPeer(const Case& kernel, const Problem& problem)
      : problem_(problem), kernel_(built(context_, kernel), kernel.name.c_str()) {
    for (cl_uint position = 0; const Argument& argument : problem.arguments) {
      std::visit([&](const auto& value) { set(position, value); }, argument);
      ++position;
    }
  }

  void run() const {
    const auto [x, y, z] = problem_.blocks();
    const auto range = [&](std::size_t wide, std::size_t high, std::size_t deep) {
      return cl::NDRange(wide * problem_.block[0], high * problem_.block[1], deep * problem_.block[2]);
    };
    queue_.enqueueNDRangeKernel(kernel_, cl::NullRange, range(x, y, z), range(1, 1, 1));
    queue_.finish();
  }

  [[nodiscard]] std::vector<std::vector<float>> outputs() const {
    std::vector<std::vector<float>> all;
    all.reserve(readers_.size());
    for (const auto& read : readers_)
      all.push_back(read());
    return all;
  }

private:
  static cl::Program built(const cl::Context& context, const Case& kernel) {
    const cl::Program program(context, kernel.opencl_source());
    program.build();
    return program;
  }

  template <class T> void set(cl_uint position, const T& scalar) { kernel_.setArg(position, scalar); }

  template <class T> void set(cl_uint position, const Data<T>& data) {
    const cl::Buffer& buffer = buffers_.emplace_back(queue_, data.values.begin(), data.values.end(), false);
    kernel_.setArg(position, buffer);
    if (data.is_written)
      readers_.emplace_back([this, index = buffers_.size() - 1, count = data.values.size()] {
        std::vector<T> values(count);
        cl::copy(queue_, buffers_[index], values.begin(), values.end());
        return std::vector<float>(values.begin(), values.end());
      });
  }

  const Problem& problem_;
  cl::Context context_{CL_DEVICE_TYPE_ALL};
  cl::CommandQueue queue_{context_};
  cl::Kernel kernel_;
  std::vector<cl::Buffer> buffers_;
  std::vector<std::function<std::vector<float>()>> readers_;
};

} // namespace bench

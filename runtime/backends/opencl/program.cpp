#include "opencl/program.hpp"

#include <kiln/span.hpp>

#include <fmt/core.h>

#include <cstring>

namespace kiln::backend::opencl {
namespace {

template <class T> T read(const std::byte* place) {
  T value{};
  std::memcpy(static_cast<void*>(&value), place, sizeof value);
  return value;
}

} // namespace

OpenclProgram::OpenclProgram(OpenclDevice& device, std::shared_ptr<_cl_program> program,
                             const KernelInfo& info)
    : device_(device), program_(std::move(program)),
      kernel_(cl().CreateKernel(program_.get(), info.symbol.c_str())),
      max_block_threads_(cl().GetKernelWorkGroupInfo.get<std::size_t>(kernel_.get(), device.handle(),
                                                                      CL_KERNEL_WORK_GROUP_SIZE)),
      parameter_bytes_(abi::parameter_bytes(info.arguments.size)),
      static_shared_bytes_(info.static_shared_bytes) {
  if (info.is_opencl_c)
    own_parameters_ = info.arguments.parameters;
}

void OpenclProgram::set_own_arguments(const Signature& parameters, const std::byte* block) const {
  for (cl_uint index = 0; const Parameter& parameter : parameters) {
    const std::byte* value = block + parameter.offset;
    const Kind kind = parameter.type.value.kind;
    const auto bytes =
        kind == Kind::unknown ? read<Span<const std::byte>>(value) : Span(value, parameter.type.value.size);
    cl_int result = CL_SUCCESS;
    if (kind == Kind::pointer)
      result = cl().SetKernelArgSVMPointer.unchecked(kernel_.get(), index, read<const void*>(value));
    else if (parameter.spelling.starts_with(local_size_spelling))
      result = cl().SetKernelArg.unchecked(kernel_.get(), index, read<std::size_t>(value), nullptr);
    else
      result = cl().SetKernelArg.unchecked(kernel_.get(), index, bytes.size(), bytes.data());
    if (++index; result != CL_SUCCESS)
      check(fmt::format("setting argument {} ({})", index, parameter.spelling).c_str(), result);
  }
}

void OpenclProgram::launch(cl_command_queue queue, const abi::LaunchHeader& header) const {
  std::array<std::size_t, 3> threads{};
  std::array<std::size_t, 3> block{};
  bool has_whole_blocks = true;
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    block[dimension] = header.block_size[dimension];
    threads[dimension] =
        own_parameters_ ? header.count[dimension] : header.grid_size[dimension] * block[dimension];
    has_whole_blocks &= threads[dimension] % block[dimension] == 0;
  }

  const std::scoped_lock lock(mutex_);
  Owned<cl_mem> buffer;
  if (own_parameters_) {
    set_own_arguments(*own_parameters_, reinterpret_cast<const std::byte*>(&header + 1));
  } else {
    const std::size_t bytes =
        (parameter_bytes_ + abi::argument_alignment - 1) / abi::argument_alignment * abi::argument_alignment;
    if (bytes <= abi::max_opencl_value_bytes) {
      cl().SetKernelArg(kernel_.get(), 0, bytes, &header);
    } else {
      cl_mem handle = cl().CreateBuffer(device_.context(), CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, bytes,
                                        const_cast<abi::LaunchHeader*>(&header));
      buffer.reset(handle);
      cl().SetKernelArg(kernel_.get(), 0, sizeof(void*), static_cast<const void*>(&handle));
    }
    cl().SetKernelArg(kernel_.get(), 1, std::max(static_shared_bytes_ + header.dynamic_shared_bytes, 1U),
                      nullptr);
  }
  device_.declare_memory(kernel_.get(), memory_version_);
  const cl_uint dimensions = threads[2] > 1 ? 3 : 1 + static_cast<cl_uint>(threads[1] > 1);
  // OpenCL C does not test its id, so the driver has to find blocks that fit.
  cl().EnqueueNDRangeKernel(queue, kernel_.get(), dimensions, nullptr, threads.data(),
                            has_whole_blocks ? block.data() : nullptr, 0, nullptr, nullptr);
}

} // namespace kiln::backend::opencl

#pragma once

#include "opencl/device.hpp"

namespace kiln::backend::opencl {

bool is_spirv(std::string_view code);
/// Each throws `CompileError` with the driver's log, or with what the device lacks.
Owned<cl_program> build_spirv(OpenclDevice& device, const Image& image);
Image build_source(OpenclDevice& device, const SourceText& source);
/// Throws `DeviceError` if the driver refuses it.
Owned<cl_program> build_binary(OpenclDevice& device, const std::string& binary);

std::string binary_of(cl_program program);

/// Each kernel of a program in OpenCL C, with its parameters.
std::vector<KernelInfo> describe_kernels(cl_program program);
/// How the spelling of a parameter starts that takes a size of local memory.
inline constexpr std::string_view local_size_spelling = "size_t, the bytes of ";

/// The files that a build of `source` might read.
Dependencies possible_includes(const SourceText& source);
/// Where the driver is told to look for them.
std::vector<std::string> search_path(const SourceText& source);

class OpenclProgram final : public Program {
public:
  OpenclProgram(OpenclDevice& device, std::shared_ptr<_cl_program> program, const KernelInfo& info);

  [[nodiscard]] std::uint32_t max_block_threads() const override { return max_block_threads_; }
  void launch(cl_command_queue queue, const abi::LaunchHeader& header) const;

private:
  void set_own_arguments(const Signature& parameters, const std::byte* block) const;

  OpenclDevice& device_;
  std::shared_ptr<_cl_program> program_;
  Owned<cl_kernel> kernel_;
  std::uint32_t max_block_threads_;
  std::size_t parameter_bytes_;
  std::uint32_t static_shared_bytes_;
  /// Only for OpenCL C.
  std::optional<Signature> own_parameters_;

  /// A kernel holds the arguments of its next launch.
  mutable std::mutex mutex_;
  mutable std::uint64_t memory_version_ = 0;
};

} // namespace kiln::backend::opencl

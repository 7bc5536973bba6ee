// An OpenCL device. Its memory is shared virtual memory, since kernels find pointers inside their arguments.
#pragma once

#include "opencl/api.hpp"

#include <backends/backend.hpp>

#include <map>
#include <mutex>

namespace kiln::backend::opencl {

class OpenclDevice final : public Device {
public:
  /// Without the application's `context`, it makes its own when first used.
  OpenclDevice(cl_device_id handle, std::string id, cl_context context = nullptr);

  [[nodiscard]] const Description& description() const override { return description_; }
  void* allocate(std::size_t bytes, Memory kind) override;
  void release(void* address, Memory kind) noexcept override;
  [[nodiscard]] bool can_reach(const void* address) override;
  bool adopt(void* address, std::size_t bytes) override;
  void disown(void* address) noexcept override;
  std::unique_ptr<Queue> create_queue() override;
  std::unique_ptr<Queue> adopt_queue(void* native) override;
  void assemble(Image& image) override;
  Image build(const SourceText& source) override;
  std::unique_ptr<Program> load(const Image& image) override;

  [[nodiscard]] cl_device_id handle() const { return handle_; }
  cl_context context();
  [[nodiscard]] bool has_extension(const std::string& name) const;
  [[nodiscard]] bool has_svm(cl_device_svm_capabilities wanted) const { return (svm_ & wanted) == wanted; }
  bool is_svm(const void* address);
  /// Tells the driver of all the memory that `kernel` might reach, unless that is as it was at `version`.
  void declare_memory(cl_kernel kernel, std::uint64_t& version);

private:
  Owned<cl_command_queue> new_queue();

  cl_device_id handle_;
  cl_device_svm_capabilities svm_ = 0;
  Description description_;
  std::once_flag makes_context_;
  Owned<cl_context> context_;

  std::mutex mutex_;
  /// For first touches of new memory.
  Owned<cl_command_queue> own_queue_;
  /// The size of each, by address.
  std::map<void*, std::size_t> allocated_;
  std::multimap<void*, std::size_t> adopted_;
  std::size_t allocated_bytes_ = 0;
  std::uint64_t memory_version_ = 1;
  /// The kernels of one source share its program.
  std::map<Hash, std::weak_ptr<_cl_program>> programs_;
};

std::unique_ptr<Queue> make_queue(OpenclDevice& device, Owned<cl_command_queue> queue);

} // namespace kiln::backend::opencl

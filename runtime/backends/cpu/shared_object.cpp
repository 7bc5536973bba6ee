#include "shared_object.hpp"

#include <kiln/error.hpp>

#include <fmt/core.h>

#include <dlfcn.h>
#include <sys/mman.h>

#include <atomic>
#include <filesystem>

namespace kiln::backend {
namespace {

/// The loader takes a path that it has seen for the same library, and descriptors are reused. So each path
/// carries a serial number, written in binary with the two ways of naming the directory itself.
std::string unique_path_of(int descriptor) {
  static std::atomic<std::uint64_t> serial = 0;
  // Not /proc/self, which a debugger would resolve to its own descriptors.
  std::string path = std::filesystem::canonical("/proc/self") / "fd/";
  for (std::uint64_t bits = ++serial; bits != 0; bits /= 2)
    path += bits % 2 == 0 ? "/" : "./";
  return path + std::to_string(descriptor);
}

} // namespace

SharedObject::SharedObject(std::string_view bytes) : handle_(nullptr, dlclose) {
  Descriptor file(memfd_create("kiln-kernel", MFD_CLOEXEC));
  if (!file || !write_all(file, bytes))
    throw DeviceError(fmt::format("cannot load a kernel for the CPU: {}", last_error()));
  handle_.reset(dlopen(unique_path_of(file.get()).c_str(), RTLD_NOW | RTLD_LOCAL));
  // A debugger reads line tables by that path. Without them, a descriptor for each kernel is too many.
  if (bytes.find(".debug_line") != std::string_view::npos)
    file_ = std::move(file);
  if (!handle_)
    throw DeviceError(fmt::format("cannot load a kernel for the CPU: {}", dlerror()));
}

void* SharedObject::symbol(const std::string& name) const {
  void* address = dlsym(handle_.get(), name.c_str());
  if (!address)
    throw DeviceError(fmt::format("the kernel's image has no symbol '{}'", name));
  return address;
}

} // namespace kiln::backend

#include "targets/driver_assembler.hpp"

#include <job/stopwatch.hpp>
#include <kiln/error.hpp>

#include <fmt/core.h>

#include <dlfcn.h>

#include <future>
#include <map>

namespace kiln::compiler {
namespace {

/// NVIDIA's PTX Compiler API, whose functions return zero for success.
class Library {
public:
  explicit Library(const std::string& path) : handle_(dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL)) {}

  [[nodiscard]] bool is_open() const { return handle_ && dlsym(handle_, "nvPTXCompilerCompile"); }

  [[nodiscard]] std::string assemble(const std::string& ptx, const std::string& processor,
                                     const std::string& name) const {
    void* compiler = nullptr;
    call("Create", &compiler, ptx.size(), ptx.c_str());
    std::vector options{"--gpu-name", processor.c_str()};
    if (has_line_tables(ptx))
      options.push_back("--generate-line-info");
    const int result = call("Compile", compiler, static_cast<int>(options.size()), options.data());
    std::string output = read(result == 0 ? "GetCompiledProgram" : "GetErrorLog", compiler);
    call("Destroy", &compiler);
    if (result != 0)
      throw CompileError(
          fmt::format("the CUDA driver cannot assemble {} (error {}):\n{}", name, result, output.c_str()));
    return output;
  }

private:
  // NOLINTNEXTLINE(modernize-use-nodiscard): a failure also fails the compile, which is checked
  template <class... Arguments> int call(const std::string& function, Arguments... arguments) const {
    return reinterpret_cast<int (*)(Arguments...)>(dlsym(handle_, ("nvPTXCompiler" + function).c_str()))(
        arguments...);
  }

  [[nodiscard]] std::string read(const std::string& function, void* compiler) const {
    std::size_t size = 0;
    call(function + "Size", compiler, &size);
    std::string bytes(size, '\0');
    if (size != 0)
      call(function, compiler, bytes.data());
    return bytes;
  }

  void* handle_;
};

const std::shared_future<Library>& library_of(const DriverAssembler& assembler) {
  static std::map<std::string, std::shared_future<Library>> libraries;
  std::shared_future<Library>& loading = libraries[assembler.library];
  if (!loading.valid())
    loading = std::async(std::launch::async, [assembler] {
      const Library library(assembler.library);
      // This pages in its code.
      if (library.is_open())
        std::ignore = library.assemble(".version 6.3\n.target sm_70\n.address_size 64\n.entry k() { ret; }",
                                       assembler.processor, "a kernel");
      return library;
    });
  return loading;
}

} // namespace

void prepare_assembler(const DriverAssembler& assembler) { library_of(assembler); }

void assemble(const DriverAssembler& assembler, Image& image) {
  Stopwatch stopwatch;
  const Library& library = library_of(assembler).get();
  if (!library.is_open())
    return;
  image.cubin = library.assemble(image.code, assembler.processor, image.info.name);
  image.times.push_back({.stage = "assemble", .milliseconds = stopwatch.lap()});
}

} // namespace kiln::compiler

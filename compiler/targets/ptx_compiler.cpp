#include "targets/ptx_compiler.hpp"

#include <dlfcn.h>

#include <algorithm>

namespace kiln::compiler {

PtxCompiler::PtxCompiler(const std::string& path) : handle_(dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL)) {}

bool PtxCompiler::is_open() const { return handle_ && dlsym(handle_, "nvPTXCompilerCompile"); }

template <class... Arguments> int PtxCompiler::call(const std::string& function,
                                                    Arguments... arguments) const {
  return reinterpret_cast<int (*)(Arguments...)>(dlsym(handle_, ("nvPTXCompiler" + function).c_str()))(
      arguments...);
}

std::string PtxCompiler::read(const std::string& function, void* compiler) const {
  std::size_t size = 0;
  call(function + "Size", compiler, &size);
  std::string bytes(size, '\0');
  if (size != 0)
    call(function, compiler, bytes.data());
  return bytes;
}

PtxCompiler::Result PtxCompiler::compile(const std::string& ptx,
                                         const std::vector<std::string>& options) const {
  std::vector<const char*> words;
  std::ranges::transform(options, std::back_inserter(words), &std::string::c_str);
  void* compiler = nullptr;
  // If this fails, so does the next.
  call("Create", &compiler, ptx.size(), ptx.c_str());
  Result result;
  result.error = call("Compile", compiler, static_cast<int>(words.size()), words.data());
  result.output = read(result.error == 0 ? "GetCompiledProgram" : "GetErrorLog", compiler);
  call("Destroy", &compiler);
  return result;
}

} // namespace kiln::compiler

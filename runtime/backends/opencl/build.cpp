#include "opencl/program.hpp"

#include <job/build_flags.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

namespace kiln::backend::opencl {
namespace {

/// What the instructions at the start of a module ask of a device.
std::vector<std::uint32_t> capabilities_of(std::string_view spirv) {
  constexpr std::size_t header_bytes = 20;
  constexpr std::uint32_t capability_instruction = 0x20011;
  std::vector<std::uint32_t> capabilities;
  std::array<std::uint32_t, 2> words{};
  for (std::size_t place = header_bytes; place + sizeof words <= spirv.size(); place += sizeof words) {
    std::memcpy(words.data(), &spirv[place], sizeof words);
    if (words[0] != capability_instruction)
      break;
    capabilities.push_back(words[1]);
  }
  return capabilities;
}

const char* missing_feature(const OpenclDevice& device, const Image& image) {
  if (cl().GetDeviceInfo.text(device.handle(), CL_DEVICE_IL_VERSION).find("SPIR-V") == std::string::npos)
    return "SPIR-V, and so runs only OpenCL C";
  if (!device.description().has_pinned_memory)
    return "fine-grained shared virtual memory, through which kernels report failures";
  if (image.info.services.printf && !device.has_svm(CL_DEVICE_SVM_ATOMICS))
    return "atomics on shared virtual memory, which printf needs";
  struct Feature {
    std::uint32_t capability;
    const char* extension;
    const char* name;
  };
  const std::vector<std::uint32_t> needed = capabilities_of(image.code);
  for (const Feature& feature :
       {Feature{9, "cl_khr_fp16", "f16 (cl_khr_fp16)"},
        {10, "cl_khr_fp64", "f64 (cl_khr_fp64)"},
        {12, "cl_khr_int64_extended_atomics", "atomics of 64 bits (cl_khr_int64_extended_atomics)"}})
    if (std::ranges::count(needed, feature.capability) != 0 && !device.has_extension(feature.extension))
      return feature.name;
  return nullptr;
}

void require_built(cl_int result, const OpenclDevice& device, cl_program program, const std::string& what) {
  if (result == CL_INVALID_BUILD_OPTIONS || result == CL_INVALID_COMPILER_OPTIONS)
    throw CompileError(
        fmt::format("cannot compile {}: {} refuses its build options", what, device.description().name));
  if (result == CL_BUILD_PROGRAM_FAILURE || result == CL_COMPILE_PROGRAM_FAILURE ||
      result == CL_LINK_PROGRAM_FAILURE)
    throw CompileError(
        fmt::format("cannot compile {} for {}:\n{}", what, device.description().name,
                    cl().GetProgramBuildInfo.text(program, device.handle(), CL_PROGRAM_BUILD_LOG)));
  check("building a program", result);
}

Owned<cl_program> from_text(OpenclDevice& device, const std::string& text) {
  const char* characters = text.c_str();
  return Owned<cl_program>(cl().CreateProgramWithSource(device.context(), 1, &characters, nullptr));
}

std::string without_mark(const std::string& text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

/// Macros are put here, since drivers split their options at any space.
std::string with_defines(const SourceText& source) {
  std::string path;
  for (const char character : source.path.empty() ? "<source>" : source.path)
    path += character == '"' || character == '\\' || std::iscntrl(static_cast<unsigned char>(character))
                ? '_'
                : character;
  return fmt::format("{}#line 1 \"{}\"\n{}", defines_source(source.options.defines), path,
                     without_mark(source.text));
}

std::string options_of(const SourceText& source) {
  std::string options = "-cl-kernel-arg-info";
  for (const std::string& directory : search_path(source)) {
    if (directory.find('"') != std::string::npos)
      throw CompileError(
          fmt::format("an OpenCL driver cannot search '{}', which has a quotation mark", directory));
    options += directory.find(' ') == std::string::npos ? " -I " + directory : " -I \"" + directory + '"';
  }
  for (const std::string& flag : source.options.flags)
    options += ' ' + flag;
  return options;
}

Owned<cl_program> compile(OpenclDevice& device, const SourceText& source) {
  const std::string what = source.path.empty() ? "the source" : source.path;
  const std::string options = options_of(source);
  cl_device_id handle = device.handle();
  Owned<cl_program> program = from_text(device, with_defines(source));
  if (source.options.headers.empty()) {
    require_built(cl().BuildProgram.unchecked(program.get(), 1, &handle, options.c_str(), nullptr, nullptr),
                  device, program.get(), what);
    return program;
  }
  std::vector<Owned<cl_program>> owners;
  std::vector<cl_program> headers;
  std::vector<const char*> names;
  for (const auto& [name, text] : source.options.headers) {
    headers.push_back(owners.emplace_back(from_text(device, without_mark(text) + '\n')).get());
    names.push_back(name.c_str());
  }
  cl_program object = program.get();
  require_built(cl().CompileProgram.unchecked(object, 1, &handle, options.c_str(), headers.size(),
                                              headers.data(), names.data(), nullptr, nullptr),
                device, object, what);
  cl_int result = CL_SUCCESS;
  Owned<cl_program> linked(
      cl().LinkProgram.unchecked(device.context(), 1, &handle, "", 1, &object, nullptr, nullptr, &result));
  require_built(result, device, linked.get(), what);
  return linked;
}

} // namespace

bool is_spirv(std::string_view code) { return code.starts_with("\x03\x02\x23\x07"); }

Owned<cl_program> build_spirv(OpenclDevice& device, const Image& image) {
  if (const char* feature = missing_feature(device, image))
    throw CompileError(
        fmt::format("cannot compile {}: {} lacks {}", image.info.name, device.description().name, feature));
  cl_device_id handle = device.handle();
  const bool rounds = (cl().GetDeviceInfo.get<cl_device_fp_config>(handle, CL_DEVICE_SINGLE_FP_CONFIG) &
                       CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  Owned<cl_program> program(cl().CreateProgramWithIL(device.context(), image.code.data(), image.code.size()));
  require_built(cl().BuildProgram.unchecked(program.get(), 1, &handle,
                                            rounds ? "-cl-std=CL3.0 -cl-fp32-correctly-rounded-divide-sqrt"
                                                   : "-cl-std=CL3.0",
                                            nullptr, nullptr),
                device, program.get(), image.info.name);
  return program;
}

Owned<cl_program> build_binary(OpenclDevice& device, const std::string& binary) {
  cl_device_id handle = device.handle();
  const std::size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  Owned<cl_program> program(
      cl().CreateProgramWithBinary(device.context(), 1, &handle, &size, &bytes, nullptr));
  cl().BuildProgram(program.get(), 1, &handle, "-cl-kernel-arg-info", nullptr, nullptr);
  return program;
}

std::string binary_of(cl_program program) {
  // There is one for each device of the context, and only one has been built.
  const auto count = cl().GetProgramInfo.get<cl_uint>(program, CL_PROGRAM_NUM_DEVICES);
  std::vector<std::size_t> sizes(count);
  cl().GetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, count * sizeof(std::size_t), sizes.data(), nullptr);
  const auto built = std::ranges::max_element(sizes);
  std::string binary(*built, '\0');
  std::vector<char*> places(count);
  places[built - sizes.begin()] = binary.data();
  cl().GetProgramInfo(program, CL_PROGRAM_BINARIES, count * sizeof(char*), static_cast<void*>(places.data()),
                      nullptr);
  return binary;
}

Image build_source(OpenclDevice& device, const SourceText& source) {
  const bool is_binary = source.dialect() == Dialect::opencl_binary;
  // Before the build, so that an edit during it is a miss later.
  Dependencies dependencies = is_binary ? Dependencies() : possible_includes(source);
  const Owned<cl_program> program = is_binary ? build_binary(device, source.text) : compile(device, source);
  return {.dependencies = std::move(dependencies),
          .code = is_binary ? source.text : binary_of(program.get()),
          .info = {},
          .kernels = describe_kernels(program.get())};
}

} // namespace kiln::backend::opencl

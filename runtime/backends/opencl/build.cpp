#include "opencl/program.hpp"

#include <job/build_flags.hpp>
#include <job/files.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <regex>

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

/// NVIDIA's compiler ignores `#line`, and writes invalid PTX where it describes no parameters.
std::string explained(const std::string& log, const std::string& what, long added_lines) {
  const std::regex place("<kernel>:([0-9]{1,9})");
  std::string text;
  std::string rest = log;
  for (std::smatch match; std::regex_search(rest, match, place); rest = match.suffix())
    text += fmt::format("{}{}:{}", match.prefix().str(), what, std::stol(match[1]) - added_lines);
  if (log.find("Parsing error near '}'") != std::string::npos)
    rest += "note: NVIDIA's compiler fails on a kernel that has no parameters; give it one";
  return text + rest;
}

void require_built(cl_int result, const OpenclDevice& device, cl_program program, const std::string& what,
                   long added_lines = 0) {
  if (result == CL_INVALID_BUILD_OPTIONS)
    throw CompileError(
        fmt::format("cannot compile {}: {} refuses its build options", what, device.description().name));
  if (result == CL_BUILD_PROGRAM_FAILURE)
    throw CompileError(
        fmt::format("cannot compile {} for {}:\n{}", what, device.description().name,
                    explained(cl().GetProgramBuildInfo.text(program, device.handle(), CL_PROGRAM_BUILD_LOG),
                              what, added_lines)));
  check("building a program", result);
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

/// Linking them in with clCompileProgram would lose the kernels' signatures.
class HeaderFolder {
public:
  HeaderFolder() {
    if (!mkdtemp(path_.data()))
      throw CompileError(fmt::format("cannot make '{}' for in-memory headers: {}", path_, last_error()));
  }
  HeaderFolder(const HeaderFolder&) = delete;
  HeaderFolder& operator=(const HeaderFolder&) = delete;
  ~HeaderFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

  void add(const SourceOptions::Header& header) const {
    const std::filesystem::path name = std::filesystem::path(header.name).lexically_normal();
    const bool stays_inside = !name.empty() && name.is_relative() && *name.begin() != "..";
    if (std::error_code ignored; stays_inside)
      create_directories((path_ / name).parent_path(), ignored);
    if (!stays_inside || !(std::ofstream(path_ / name) << without_mark(header.text) << std::flush))
      throw CompileError(fmt::format("cannot give the driver an in-memory header named '{}'", header.name));
  }

private:
  std::string path_ = std::filesystem::temp_directory_path() / "kiln-XXXXXX";
};

std::string options_of(const SourceText& source, const std::optional<HeaderFolder>& headers) {
  std::vector<std::string> directories = search_path(source);
  if (headers)
    directories.insert(directories.begin(), headers->path());
  std::string options = "-cl-kernel-arg-info";
  for (const std::string& directory : directories) {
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
  std::optional<HeaderFolder> headers;
  for (const SourceOptions::Header& header : source.options.headers)
    (headers ? *headers : headers.emplace()).add(header);
  const std::string text = with_defines(source);
  const char* characters = text.c_str();
  cl_device_id handle = device.handle();
  Owned<cl_program> program(cl().CreateProgramWithSource(device.context(), 1, &characters, nullptr));
  require_built(cl().BuildProgram.unchecked(program.get(), 1, &handle, options_of(source, headers).c_str(),
                                            nullptr, nullptr),
                device, program.get(), source.path.empty() ? "the source" : source.path,
                std::ranges::count(text, '\n') - std::ranges::count(source.text, '\n'));
  return program;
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

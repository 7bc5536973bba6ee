#pragma once

#include <job/argument_map.hpp>
#include <job/facts.hpp>
#include <job/limits.hpp>
#include <job/target.hpp>
#include <kiln/options.hpp>

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace kiln {

/// A kernel as `kiln-c++` embeds it: unoptimised IR with the host's ABI.
struct PortableKernel {
  std::string name;
  std::string bitcode;
  ArgumentMap arguments;
  /// The symbols that other files may define.
  std::vector<std::string> imports = {};
  /// A function that a pointer might hold at a launch, and that need not be fit to be a kernel.
  bool is_candidate = false;
};

/// What a file that `kiln-c++` compiled offers to the kernels of other files.
struct PortableLibrary {
  /// Compressed, since most is never used.
  std::string bitcode;
  std::size_t bitcode_bytes = 0;
  std::vector<std::string> exports;
  std::vector<std::string> imports = {};
};

struct SourceText {
  /// Absolute, or empty for text that came from no file.
  std::string path;
  std::string text;
  SourceOptions options;

  /// Both throw `CompileError` for source that cannot be read or is past `max_source_bytes`.
  static SourceText from_file(const std::string& path, SourceOptions options);
  static SourceText from_text(std::string text, SourceOptions options, const std::string& path = {});

  [[nodiscard]] Dialect dialect() const { return options.dialect.value_or(Dialect::cpp); }
  [[nodiscard]] bool is_cuda_or_hip() const {
    return dialect() == Dialect::cuda || dialect() == Dialect::hip;
  }
  [[nodiscard]] bool is_opencl() const {
    return dialect() == Dialect::opencl || dialect() == Dialect::opencl_binary;
  }

  static const std::shared_ptr<const SourceText>& of(const Source& source) { return source.text_; }
  [[nodiscard]] Source share() && { return Source(std::make_shared<const SourceText>(std::move(*this))); }
};

inline constexpr std::size_t max_source_bytes = std::size_t{64} << 20;

/// A kernel that has still to be parsed.
struct SourceKernel {
  SourceText source;
  std::string name;
  std::vector<std::string> types;
};

/// `image` is what a back end loads: PTX for NVIDIA, and the same as `object` elsewhere.
/// `kernel_list` compiles no kernel, and gives `Image::kernels`.
enum class Output : std::uint8_t { image, llvm, assembly, object, kernel_list };

/// The compiler's whole input.
struct Job {
  std::variant<PortableKernel, SourceKernel> kernel;
  Target target;
  Options options;
  Output output = Output::image;
  std::vector<PortableLibrary> libraries = {};
  Facts facts = {};
  /// For other device code to call. Its first parameter is a `detail::ResultSlot`.
  bool is_device_function = false;
  bool keeps_stages = false;
  /// Empty without a device.
  std::optional<Limits> limits = {};

  [[nodiscard]] const std::string& name() const;
  /// Such as `Axpy(float, float*)`.
  [[nodiscard]] std::string description() const;
  /// Null for a captured kernel.
  [[nodiscard]] const SourceText* source() const;
  static Job listing(SourceText source);
};

} // namespace kiln

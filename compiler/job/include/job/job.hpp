#pragma once

#include <job/argument_map.hpp>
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
};

struct SourceText {
  /// Absolute, or empty for text that came from no file.
  std::string path;
  std::string text;
  SourceOptions options;

  /// Both throw `CompileError` for source that cannot be read or is past `max_source_bytes`.
  static SourceText from_file(const std::string& path, SourceOptions options);
  static SourceText from_text(std::string text, SourceOptions options);
};

inline constexpr std::size_t max_source_bytes = std::size_t{64} << 20;

/// A kernel that has still to be parsed.
struct SourceKernel {
  SourceText source;
  std::string name;
  std::vector<std::string> types;
};

/// `image` is what a back end loads: PTX for NVIDIA, and the same as `object` elsewhere.
enum class Output : std::uint8_t { image, llvm, assembly, object };

/// The compiler's whole input.
struct Job {
  std::variant<PortableKernel, SourceKernel> kernel;
  Target target;
  Options options;
  Output output = Output::image;
};

} // namespace kiln

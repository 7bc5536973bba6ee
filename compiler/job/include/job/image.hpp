#pragma once

#include <job/argument_map.hpp>
#include <job/hash.hpp>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace kiln {

/// A place where a kernel can fail.
struct FailureSite {
  enum class Cause : std::uint8_t { index_out_of_range, message };

  Cause cause = Cause::message;
  std::string message;
  std::string file;
  unsigned line = 0;
};

/// What a launch needs to know of compiled code.
struct KernelInfo {
  std::string name;
  std::string symbol;
  ArgumentMap arguments;
  /// One use of a block operation, as `kiln::barrier at file:line`. Empty where threads are independent.
  std::string block_operation;
  /// The dimensions in which independent threads check their id. In the others a block must be one wide.
  std::array<bool, 3> guarded_dimensions{};
  std::uint32_t static_shared_bytes = 0;
  /// On the CPU, what each thread keeps across barriers.
  std::uint32_t frame_bytes = 0;
  std::vector<FailureSite> failure_sites;

  [[nodiscard]] bool uses_blocks() const { return !block_operation.empty(); }
};

/// A file that the front end read, or looked for and did not find.
struct Dependency {
  std::string path;
  std::optional<Hash> content;

  /// Whether a compile would find the same there now.
  [[nodiscard]] bool is_current() const;
};

struct StageTime {
  std::string stage;
  double milliseconds = 0;
};

/// The compiler's whole output.
struct Image {
  std::string code;
  KernelInfo info;
  std::vector<Dependency> dependencies;
  std::vector<StageTime> times;
};

/// Why a job has no image.
struct Diagnostic {
  std::string text;
  /// The compiler is past saving, and exits after sending this.
  bool is_fatal = false;
};

using Reply = std::variant<Image, Diagnostic>;

} // namespace kiln

#pragma once

#include <job/argument_map.hpp>
#include <job/dependency.hpp>
#include <job/limits.hpp>
#include <kiln/resources.hpp>
#include <kiln/stage.hpp>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace kiln {

/// A place where a kernel can fail.
struct FailureSite {
  static constexpr const char* index_message = "index %zu is out of range for size %zu";
  static constexpr const char* index_kinds = "%iu";

  std::string message;
  /// A letter for each value: `c` for a code, `i`, `u` or `f` for a number. A `%` before them says that the
  /// values go where the message has `%zu`.
  std::string kinds;
  std::string file;
  unsigned line = 0;
};

/// A `kiln::Global` that a kernel uses.
struct DeviceGlobal {
  /// Zero is the kernel's own file. Then come `Job::libraries`, and then `Options::link`.
  std::uint32_t origin = 0;
  /// Among the globals of that file.
  std::uint32_t index = 0;
  std::string name;
  std::size_t size = 0;
  /// Empty if all is zero.
  std::string initial;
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
  /// The stack that a thread needs beyond its kernel's frame, where the code generator cannot know that.
  std::uint32_t stack_bytes = 0;

  /// The argument block ends with an address for each global, then the heap's, then the mailbox's.
  std::uint32_t resources_offset = 0;
  std::vector<DeviceGlobal> globals;
  Services services;

  /// The fewest and the most threads that a block may have.
  std::uint32_t min_threads = 1;
  std::uint32_t max_threads = 0;
  /// Where the argument block has pointers whose atomics would be faster as `Facts::device_memory`.
  std::vector<std::uint32_t> atomic_pointers;
  std::optional<Resources> resources;
  std::vector<Constant> constants;
  /// Where the argument block has pointers that the kernel follows.
  std::vector<std::uint32_t> followed_pointers;
  /// Whether it may also write through pointers that it finds elsewhere.
  bool has_untraced_writes = true;
  /// Those of `followed_pointers` that it does not write through.
  std::vector<std::uint32_t> read_only_pointers;
  /// Whether it could wait for the host or for another kernel.
  bool may_wait = true;
  /// How many independent threads in x each of the hardware's runs.
  std::uint32_t ids_per_thread = 1;
  /// It has its own parameters, and not Kiln's. One whose type only the driver knows is `Kind::unknown`, and
  /// the argument block has a Span of its bytes.
  bool is_opencl_c = false;

  [[nodiscard]] bool uses_blocks() const { return !block_operation.empty(); }
};

struct StageTime {
  std::string stage;
  double milliseconds = 0;
};

/// The compiler's whole output.
struct Image {
  std::vector<Dependency> dependencies = {};
  std::string code;
  KernelInfo info;
  std::vector<StageTime> times = {};
  /// If the job asked for them.
  std::vector<Stage> stages = {};
  /// Where `code` is PTX or SPIR-V: what the driver made of that, or empty.
  std::string cubin = {};
  /// For `Output::kernel_list`. Only those of OpenCL C have more than a name.
  std::vector<KernelInfo> kernels = {};

  [[nodiscard]] const std::string& loadable() const { return cubin.empty() ? code : cubin; }
};

/// Why a job has no image.
struct Diagnostic {
  std::string text;
  /// The compiler is past saving, and exits after sending this.
  bool is_fatal = false;
};

using Reply = std::variant<Image, Diagnostic>;

} // namespace kiln

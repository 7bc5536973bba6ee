#pragma once

#include <kiln/memory.hpp>
#include <kiln/stream.hpp>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>

namespace kiln {
namespace detail {
class DeviceList;
} // namespace detail

struct Settings {
  /// These three follow the environment where they are not set.
  std::optional<std::string> cache_directory = {};
  std::optional<std::uint32_t> cache_mebibytes = {};
  std::optional<bool> logs_compiles = {};
  /// Takes each line that would go to stderr, from any thread. It must not call Kiln.
  std::function<void(std::string_view)> log = {};
  /// Each lowers that limit on every device that has more.
  std::map<Limit, long> limits = {};
  /// For an Array that names no kind.
  Memory memory = Memory::device;
  /// A file to write a trace to.
  std::string profile = {};
  /// A file to read tuning values from.
  std::string tuning = {};
  /// Compiles every kernel with `Options::debug`.
  bool line_tables = false;
  /// The same, and logs and waits for each launch.
  bool debug = false;
  /// False turns `Options::specialize` off for every kernel.
  bool specialize = true;
};

/// Devices with settings, caches, pools and compilers of their own. Copies refer to the same context. All
/// that it holds is released with the last, or else with the last handle to something made in it.
class Context {
public:
  /// Throws `Error` for settings that it cannot follow.
  explicit Context(Settings settings = {});
  // Declared so that a move copies, and leaves no empty handle behind.
  Context(const Context&) = default;
  Context& operator=(const Context&) = default;
  ~Context() = default;

  /// The one that the functions of `Device` use. It reads the environment, and is never destroyed.
  static const Context& global();

  // As for `Device`.
  [[nodiscard]] std::vector<Device> devices() const;
  [[nodiscard]] std::vector<Device> opencl_devices() const;
  [[nodiscard]] Device of_opencl_queue(void* queue) const;
  [[nodiscard]] Device find(std::string_view description) const;
  Device select(std::string_view description) const; // NOLINT(modernize-use-nodiscard)

  void pause_profile() const;
  void resume_profile() const;

  /// Adds a file's values to those set so far. Throws `Error`, and has then changed nothing.
  void load_tuning(const std::string& path) const;
  void save_tuning(const std::string& path) const;

private:
  friend detail::Access;
  std::shared_ptr<detail::DeviceList> devices_;
};

} // namespace kiln

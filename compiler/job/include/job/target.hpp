#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kiln {

enum class Isa : std::uint8_t { host, ptx, gcn, spirv };

/// The first with PTX's memory model, and with barriers that count a thread that has exited.
inline constexpr unsigned oldest_capability = 70;

/// What an image is compiled for. Whether the processor exists is for the compiler to say.
struct Target {
  Isa isa = Isa::host;
  /// `cpu` is this very machine, and a level such as `x86-64-v3` any that has it.
  std::string processor = "cpu";
  /// AMD's target features. An empty one means that the image runs either way.
  std::optional<bool> sramecc = {};
  std::optional<bool> xnack = {};

  /// Throws `CompileError` unless `id` has the form of `cpu`, `spirv`, `sm_90` or `gfx90a:sramecc+:xnack-`.
  static Target parse(std::string_view id);
  [[nodiscard]] std::string id() const;
  /// For NVIDIA: the 90 of `sm_90a`.
  [[nodiscard]] unsigned capability() const;
  /// The newest that the compiler knows and a chip of that capability runs.
  static Target for_capability(unsigned capability);
  /// Whether a device of this target can run an image that was compiled for `image`.
  [[nodiscard]] bool runs(const Target& image) const;
};

inline bool has_line_tables(std::string_view ptx) { return ptx.find("\t.loc\t") != std::string_view::npos; }

/// The library with which NVIDIA's driver turns PTX into a cubin, and the chip to do that for.
struct DriverAssembler {
  std::string library;
  std::string processor;
};

} // namespace kiln

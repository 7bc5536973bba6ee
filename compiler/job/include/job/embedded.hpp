// What `kiln-c++` puts in an object file for each kernel, and once for the functions that the file offers.
#pragma once

#include <job/hash.hpp>

#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace kiln {

struct EmbeddedHeader {
  /// By which the tool finds the units in an executable or an object.
  static constexpr std::string_view kernel_magic = "KILNKERN";
  static constexpr std::string_view library_magic = "KILNFUNC";

  std::array<char, 8> magic{};
  Hash hash;
  std::uint64_t bytes = 0;
  std::uint32_t imports = 0;
  std::uint32_t globals = 0;
};

/// The linker joins files: each symbol that one offers has a twin with this prefix, which points to its unit.
inline constexpr std::string_view export_prefix = "kiln.ir.";

/// After this come the address of each import's twin, which is weak, and of each `kiln::Global`.
struct EmbeddedUnit {
  /// An `EmbeddedHeader`, and then an encoded `PortableKernel` or `PortableLibrary`.
  const char* data = nullptr;
  /// Zero until the runtime stores the cache key here.
  Hash key;

  static std::string make_data(std::string_view magic, const std::string& encoded, std::uint32_t imports,
                               std::uint32_t globals) {
    EmbeddedHeader header{
        .hash = hash_bytes(encoded), .bytes = encoded.size(), .imports = imports, .globals = globals};
    magic.copy(header.magic.data(), header.magic.size());
    return std::string(reinterpret_cast<const char*>(&header), sizeof header) + encoded;
  }

  [[nodiscard]] EmbeddedHeader header() const {
    EmbeddedHeader header;
    std::memcpy(&header, data, sizeof header);
    return header;
  }
  [[nodiscard]] std::string_view encoded() const { return {data + sizeof(EmbeddedHeader), header().bytes}; }
  /// Null if no file in the program offers that symbol.
  [[nodiscard]] const EmbeddedUnit* imported(std::uint32_t index) const {
    const auto* twin = static_cast<const EmbeddedUnit* const*>(address(index));
    return twin ? *twin : nullptr;
  }
  [[nodiscard]] const void* global(std::uint32_t index) const { return address(header().imports + index); }

private:
  [[nodiscard]] const void* address(std::uint32_t index) const {
    return reinterpret_cast<const void* const*>(this + 1)[index];
  }
};

} // namespace kiln

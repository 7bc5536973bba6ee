#pragma once

#include <kiln/shape.hpp>

#include <array>
#include <cstdint>

namespace kiln::detail {

struct CompiledKernel;

/// A launch's threads, before they are cut into grids that the hardware can take.
struct Geometry {
  std::array<std::uint64_t, 3> threads{};
  std::array<std::uint32_t, 3> block{};

  [[nodiscard]] std::uint32_t block_threads() const { return block[0] * block[1] * block[2]; }
  [[nodiscard]] bool is_empty() const { return threads[0] == 0 || threads[1] == 0 || threads[2] == 0; }
};

/// Checks `shape` against the kernel and its device, and picks a block if it has none.
/// Throws `Error` with the cause alone.
Geometry plan_geometry(const Shape& shape, const CompiledKernel& kernel);

} // namespace kiln::detail

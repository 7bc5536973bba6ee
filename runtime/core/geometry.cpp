#include "core/geometry.hpp"

#include "core/device.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace kiln::detail {
namespace {

constexpr std::array<char, 3> axes{'x', 'y', 'z'};
/// Compiled code takes ids to fit a signed 64-bit integer, with room for the last block's overhang.
constexpr std::uint64_t max_threads = std::uint64_t{1} << 62U;

std::array<std::uint32_t, 3> pick_block(const std::array<std::uint64_t, 3>& threads,
                                        const CompiledKernel& kernel) {
  constexpr std::uint32_t wave = 32;
  // The usual case, at a fraction of the cost.
  if (const std::uint32_t row = kernel.preferred_block_threads;
      threads[0] >= row && threads[1] == 1 && threads[2] == 1 && row >= kernel.image.info.min_threads &&
      row <= kernel.device->description().limits.block(0)) [[likely]]
    return {row, 1, 1};
  const auto fit = [&](unsigned dimension, std::uint32_t room) {
    if (!kernel.image.info.guarded_dimensions[dimension])
      return 1U;
    room = std::min(room, kernel.device->description().limits.block(dimension));
    return std::bit_ceil(
        static_cast<std::uint32_t>(std::min<std::uint64_t>(threads[dimension], std::bit_floor(room))));
  };
  // A wave's width in x keeps accesses coalesced; x then takes whatever y and z leave.
  const std::uint32_t total = kernel.preferred_block_threads;
  const std::uint32_t rest = total >> std::countr_zero(fit(0, std::min(wave, total)));
  const std::uint32_t y = fit(1, rest);
  const std::uint32_t z = fit(2, rest >> std::countr_zero(y));
  const std::uint32_t x = fit(0, total >> std::countr_zero(y * z));
  // Threads past the count do nothing, so a row can be as wide as the kernel demands.
  const std::uint32_t fewest = kernel.image.info.min_threads;
  return x * y * z < fewest ? std::array{fewest, 1U, 1U} : std::array{x, y, z};
}

void check_block(const std::array<std::size_t, 3>& block, const CompiledKernel& kernel) {
  const Limits& limits = kernel.device->description().limits;
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    if (block[dimension] > limits.block(dimension))
      throw Error(fmt::format("the block has {} threads in {}, and the limit is {}", block[dimension],
                              axes[dimension], limits.block(dimension)));
  const std::size_t threads = block[0] * block[1] * block[2];
  if (threads != 0 && threads < kernel.image.info.min_threads)
    throw Error(fmt::format("the block has {} threads, and this kernel needs at least {}", threads,
                            kernel.image.info.min_threads));
  if (threads > kernel.max_block_threads)
    throw Error(fmt::format("the block has {} threads, and the limit for this kernel is {}", threads,
                            kernel.max_block_threads));
}

void check_shared_memory(const Shape& shape, const CompiledKernel& kernel) {
  if (shape.shared_bytes == 0 && kernel.image.info.static_shared_bytes == 0) [[likely]]
    return;
  if (kernel.image.info.is_opencl_c)
    throw Error("OpenCL C takes the bytes of local memory as the argument for its pointer");
  if (!shape.block)
    throw Error("kiln::threads has no blocks to share memory; use kiln::grid");
  const std::size_t limit = kernel.device->description().limits[Limit::shared_bytes];
  const std::size_t fixed = (std::size_t{kernel.image.info.static_shared_bytes} + abi::shared_alignment - 1) /
                            abi::shared_alignment * abi::shared_alignment;
  if (fixed > limit || shape.shared_bytes > limit - fixed)
    throw Error(fmt::format(
        "it asks for {} bytes of dynamic shared memory beside {} static, and the limit for both is {}",
        shape.shared_bytes, fixed, limit));
}

void check_count(const Shape& shape, const CompiledKernel& kernel, unsigned dimension) {
  const backend::Description& device = kernel.device->description();
  const std::uint64_t block = shape.block ? std::max<std::uint64_t>(shape.block->counts[dimension], 1) : 1;
  // Independent threads can be split over several grids.
  std::uint64_t limit = shape.block ? max_threads / abi::max_block_threads : max_threads;
  if (kernel.image.info.uses_blocks())
    limit = std::min<std::uint64_t>(device.limits.grid(dimension), device.max_threads / block);
  else if (kernel.image.info.is_opencl_c)
    limit = (abi::max_count - abi::max_block_threads) / block;
  if (const std::uint64_t count = shape.extent.counts[dimension]; count > limit)
    throw Error(fmt::format("it has {} {} in {}, and the limit is {}", count,
                            shape.block ? "blocks" : "threads", axes[dimension], limit));
}

} // namespace

Geometry plan_geometry(const Shape& shape, const CompiledKernel& kernel) {
  const KernelInfo& info = kernel.image.info;
  if (info.uses_blocks() && !shape.block)
    throw Error(fmt::format("it uses {}, which needs blocks; launch it with kiln::grid, not kiln::threads",
                            info.block_operation));
  if (shape.block)
    check_block(shape.block->counts, kernel);
  else if (info.min_threads > 1) [[unlikely]]
    check_block({info.min_threads, 1, 1}, kernel);
  check_shared_memory(shape, kernel);

  Geometry geometry;
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    const std::uint64_t count = shape.extent.counts[dimension];
    const std::uint64_t block = shape.block ? shape.block->counts[dimension] : 1;
    if (info.uses_blocks() || info.is_opencl_c || count > abi::max_count)
      check_count(shape, kernel, dimension);
    geometry.threads[dimension] = count * block;
    geometry.block[dimension] = static_cast<std::uint32_t>(block);
  }
  if (!shape.block)
    geometry.block = pick_block(geometry.threads, kernel);
  return geometry;
}

} // namespace kiln::detail

// The device heap as both the overlay and the runtime see it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace kiln::abi {

/// The heap is a run of pages. Each holds chunks of one size, or is part of one large block, or is free.
struct Heap {
  static constexpr std::size_t page_bytes = 16 << 10;
  static constexpr std::size_t smallest_chunk = 16;
  static constexpr std::size_t bitmap_words = page_bytes / smallest_chunk / 32;

  /// A page's state is its size class, shifted, plus the number of its chunks that are taken. Zero is free.
  static constexpr unsigned class_shift = 24;
  static constexpr std::uint32_t count_mask = (1U << class_shift) - 1;
  /// Class one is the smallest chunk, and each next is twice the size. This one is a whole page.
  static constexpr std::uint32_t large_class = 11;
  static constexpr std::size_t chunk_bytes(std::uint32_t size_class) {
    return (smallest_chunk / 2) << size_class;
  }

  /// Aligned to a page.
  std::byte* data;
  std::uint32_t* states;
  /// For each page, the chunks that are taken. A large block has its number of pages in its first word.
  std::uint32_t* bitmaps;
  std::uint64_t pages;
  /// Where each class looks next, in its own chunks.
  std::array<std::uint64_t, large_class + 1> cursors;
};

static_assert(Heap::chunk_bytes(Heap::large_class) == Heap::page_bytes);

} // namespace kiln::abi

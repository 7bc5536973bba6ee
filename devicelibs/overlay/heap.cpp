// malloc and new. No thread ever waits for another, which lanes of one wave could not do. A page whose last
// chunk is freed can serve any size again.
#include "overlay.hpp"

#include <kiln/atomic.hpp>

#include <bit>

namespace {

using kiln::Order;
using kiln::Scope;
using kiln::size_t;
using kiln::abi::Heap;
using std::uint32_t;
using std::uint64_t;

void leave_page(Heap& heap, uint64_t page) {
  const uint32_t state = kiln::atomic_sub(&heap.states[page], 1, Scope::device, Order::release) - 1;
  if ((state & Heap::count_mask) == 0)
    kiln::atomic_cas(&heap.states[page], state, 0);
}

/// Earns the right to one of the page's chunks.
bool join_page(Heap& heap, uint64_t page, uint32_t size_class) {
  const auto has_room = [&](uint32_t state) {
    return state >> Heap::class_shift == size_class &&
           (state & Heap::count_mask) < Heap::page_bytes / Heap::chunk_bytes(size_class);
  };
  uint32_t state = kiln::atomic_load(&heap.states[page]);
  if (state == 0)
    state = kiln::atomic_cas(&heap.states[page], 0, (size_class << Heap::class_shift) + 1);
  if (state == 0)
    return true;
  // Only a page that is wholly free can become part of a large block.
  if (size_class == Heap::large_class || !has_room(state))
    return false;
  if (has_room(kiln::atomic_add(&heap.states[page], 1)))
    return true;
  leave_page(heap, page);
  return false;
}

/// One is free, since no more threads have joined the page than it has chunks.
uint32_t take_chunk(uint32_t* bitmap, uint32_t chunk, uint32_t chunks) {
  for (;;) {
    const uint32_t bit = 1U << (chunk % 32);
    const uint32_t taken = kiln::atomic_or(&bitmap[chunk / 32], bit);
    if ((taken & bit) == 0)
      return chunk;
    chunk = (chunk + std::countr_one(taken >> (chunk % 32))) & (chunks - 1);
  }
}

void* allocate_chunk(Heap& heap, uint32_t size_class) {
  const uint32_t chunks = Heap::page_bytes / Heap::chunk_bytes(size_class);
  // Tickets send neighbouring threads to one page, and each to a chunk of its own.
  const uint64_t ticket = kiln::atomic_add(&heap.cursors[size_class], 1);
  const uint64_t first = ticket / chunks;
  for (uint64_t step = 0, page = first % heap.pages; step < heap.pages; ++step) {
    if (join_page(heap, page, size_class)) {
      if (step > 0)
        kiln::atomic_max(&heap.cursors[size_class], (first + step) * chunks);
      kiln::fence(Scope::device, Order::acquire);
      const uint32_t chunk = take_chunk(&heap.bitmaps[page * Heap::bitmap_words], ticket % chunks, chunks);
      return heap.data + (page * Heap::page_bytes) + (chunk * Heap::chunk_bytes(size_class));
    }
    page = page + 1 == heap.pages ? 0 : page + 1;
  }
  return nullptr;
}

void leave_pages(Heap& heap, uint64_t first, uint64_t count) {
  for (uint64_t page = first; page < first + count; ++page)
    leave_page(heap, page);
}

void* allocate_pages(Heap& heap, uint64_t count) {
  const uint64_t start = kiln::atomic_add(&heap.cursors[Heap::large_class], count);
  for (uint64_t position = start; position < start + heap.pages;) {
    const uint64_t first = position % heap.pages;
    if (first + count > heap.pages) {
      position += heap.pages - first;
      continue;
    }
    uint64_t joined = 0;
    while (joined < count && join_page(heap, first + joined, Heap::large_class))
      ++joined;
    if (joined == count) {
      kiln::atomic_max(&heap.cursors[Heap::large_class], position + count);
      kiln::atomic_store(&heap.bitmaps[first * Heap::bitmap_words], count, Scope::device, Order::seq_cst);
      return heap.data + (first * Heap::page_bytes);
    }
    leave_pages(heap, first, joined);
    position += joined + 1;
  }
  return nullptr;
}

/// The result is aligned to its size, rounded up to a power of two, or to a page.
[[gnu::noinline]] void* allocate(Heap& heap, size_t bytes) {
  if (bytes > heap.pages * Heap::page_bytes)
    return nullptr;
  void* memory =
      bytes > Heap::page_bytes / 2
          ? allocate_pages(heap, (bytes + Heap::page_bytes - 1) / Heap::page_bytes)
          : allocate_chunk(heap, 1 + std::bit_width((bytes == 0 ? 0 : bytes - 1) / Heap::smallest_chunk));
  kiln::fence(Scope::device, Order::acquire);
  return memory;
}

/// What a pointer would be, if it were one that `allocate` returned.
struct Block {
  uint64_t page = 0;
  /// Zero for a pointer that cannot be one.
  uint32_t size_class = 0;
  uint32_t* word = nullptr;
  uint32_t bit = 0;
};

Block find_block(Heap& heap, const void* pointer) {
  const uint64_t offset =
      reinterpret_cast<std::uintptr_t>(pointer) - reinterpret_cast<std::uintptr_t>(heap.data);
  const uint64_t page = offset / Heap::page_bytes;
  const uint32_t size_class =
      page < heap.pages ? kiln::atomic_load(&heap.states[page]) >> Heap::class_shift : 0;
  if (size_class == 0 || offset % Heap::chunk_bytes(size_class) != 0)
    return {};
  const uint64_t chunk = offset % Heap::page_bytes / Heap::chunk_bytes(size_class);
  return {.page = page,
          .size_class = size_class,
          .word = &heap.bitmaps[(page * Heap::bitmap_words) + (chunk / 32)],
          .bit = 1U << (chunk % 32)};
}

[[gnu::noinline]] bool release(Heap& heap, const void* pointer) {
  const Block block = find_block(heap, pointer);
  if (block.size_class == 0)
    return false;
  kiln::fence(Scope::device, Order::release);
  const uint32_t pages = block.size_class == Heap::large_class
                             ? kiln::atomic_exchange(block.word, 0)
                             : std::popcount(kiln::atomic_and(block.word, ~block.bit) & block.bit);
  leave_pages(heap, block.page, pages);
  return pages != 0;
}

size_t size_of(Heap& heap, const void* pointer) {
  const Block block = find_block(heap, pointer);
  if (block.size_class == 0)
    return 0;
  return Heap::chunk_bytes(block.size_class) *
         (block.size_class == Heap::large_class ? kiln::atomic_load(block.word) : 1);
}

} // namespace

extern "C" {

KILN_ENTRY void* malloc(size_t bytes) { return allocate(*kiln_heap(), bytes); }

KILN_ENTRY void free(void* pointer) {
  if (pointer && !release(*kiln_heap(), pointer))
    kiln_fail("a pointer was freed twice, or did not come from the device's heap");
}

KILN_ENTRY void* aligned_alloc(size_t alignment, size_t bytes) {
  return alignment > Heap::page_bytes ? nullptr : malloc(bytes < alignment ? alignment : bytes);
}

KILN_ENTRY int posix_memalign(void** result, size_t alignment, size_t bytes) {
  constexpr int no_memory = 12;
  *result = aligned_alloc(alignment, bytes);
  return *result ? 0 : no_memory;
}

KILN_ENTRY void* calloc(size_t count, size_t size) {
  size_t bytes = 0;
  void* memory = __builtin_mul_overflow(count, size, &bytes) ? nullptr : malloc(bytes);
  return memory ? __builtin_memset(memory, 0, bytes) : nullptr;
}

KILN_ENTRY void* realloc(void* old, size_t bytes) {
  const size_t capacity = size_of(*kiln_heap(), old);
  if (old && bytes <= capacity && bytes > capacity / 4)
    return old;
  void* memory = malloc(bytes);
  if (memory && old) {
    __builtin_memcpy(memory, old, bytes < capacity ? bytes : capacity);
    free(old);
  }
  return memory;
}

/// Every form of `new` becomes this, or `aligned_alloc` if it does not throw.
KILN_ENTRY void* kiln_new(size_t alignment, size_t bytes) {
  void* memory = aligned_alloc(alignment, bytes);
  if (!memory)
    kiln_fail("std::bad_alloc was thrown",
              "the device's heap has no room for %zu bytes; see Device::reserve_heap", "%u", bytes);
  return memory;
}
}

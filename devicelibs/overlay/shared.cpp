#include "overlay.hpp"

#include <kiln/block.hpp>

/// `memory` and `bytes` are multiples of 16.
extern "C" KILN_ENTRY void kiln_zero_shared(void* memory, kiln::size_t bytes) {
  using Line [[gnu::vector_size(16), gnu::may_alias]] = unsigned;
#pragma nounroll
  for (unsigned line = kiln::flat_thread_id(); line < bytes / sizeof(Line); line += kiln::flat_block_size())
    static_cast<Line*>(memory)[line] = Line{};
}

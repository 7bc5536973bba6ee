#include "passes/library.hpp"
#include "passes/passes.hpp"

// NOLINTNEXTLINE(hicpp-no-assembler): C++20 has no #embed
__asm__(".pushsection .rodata\n"
        ".balign 8\n"
        "kiln_overlay_begin: .incbin \"" KILN_OVERLAY "\"\n"
        "kiln_overlay_end:\n"
        ".popsection");
extern "C" const char kiln_overlay_begin[];
extern "C" const char kiln_overlay_end[];

namespace kiln::compiler {

void link_overlay(Unit& unit) {
  const auto size = reinterpret_cast<std::uintptr_t>(kiln_overlay_end) -
                    reinterpret_cast<std::uintptr_t>(kiln_overlay_begin);
  const llvm::MemoryBufferRef bitcode({kiln_overlay_begin, size}, "the overlay");
  link_library(unit.module, open_library(bitcode, unit.module.getContext()));
}

} // namespace kiln::compiler

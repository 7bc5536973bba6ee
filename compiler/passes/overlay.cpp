#include "passes/overlay.hpp"

#include "passes/library.hpp"

// C++20 has no #embed
__asm__(".pushsection .rodata\n"
        ".balign 8\n"
        "kiln_overlay_begin: .incbin \"" KILN_OVERLAY "\"\n"
        "kiln_overlay_end:\n"
        ".popsection");
extern "C" const char kiln_overlay_begin[];
extern "C" const char kiln_overlay_end[];

namespace kiln::compiler {

std::unique_ptr<llvm::Module> open_overlay(llvm::LLVMContext& context) {
  const auto size = reinterpret_cast<std::uintptr_t>(kiln_overlay_end) -
                    reinterpret_cast<std::uintptr_t>(kiln_overlay_begin);
  return open_library({{kiln_overlay_begin, size}, "the overlay"}, context);
}

} // namespace kiln::compiler

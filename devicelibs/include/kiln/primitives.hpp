// What the compiler supplies to kernels. Host code reaches the definitions in libkiln instead.
//
// The kernel-side headers include nothing else, because every run-time compile has to parse them.
#pragma once

#ifdef __clang__
// With no debug location of their own, these functions report failures at their caller's line.
#define KILN_INLINE [[gnu::always_inline, gnu::nodebug]] inline
#else
#define KILN_INLINE [[gnu::always_inline]] inline
#endif

namespace kiln {
using size_t = decltype(sizeof 0);
} // namespace kiln

extern "C" {
kiln::size_t kiln_global_id(unsigned dimension);
unsigned kiln_thread_id(unsigned dimension);
unsigned kiln_block_id(unsigned dimension);
unsigned kiln_block_size(unsigned dimension);
unsigned kiln_grid_size(unsigned dimension);
void kiln_barrier();
void* kiln_shared(kiln::size_t bytes, kiln::size_t alignment);
void* kiln_dynamic_shared();
kiln::size_t kiln_dynamic_shared_bytes();
/// Returns `address`. Atomic operations on the result have the given `kiln::Scope`.
void* kiln_scoped(const volatile void* address, int scope);
[[noreturn]] void kiln_index_error(kiln::size_t index, kiln::size_t size);
/// `message` must be a constant for the error to quote it.
[[noreturn]] void kiln_fail(const char* message);
}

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
/// A bit for each lane of a wave.
using LaneMask = unsigned long long;
} // namespace kiln

extern "C" {
kiln::size_t kiln_global_id(unsigned dimension);
unsigned kiln_thread_id(unsigned dimension);
unsigned kiln_block_id(unsigned dimension);
unsigned kiln_block_size(unsigned dimension);
unsigned kiln_grid_size(unsigned dimension);
void kiln_barrier();
void* kiln_shared(kiln::size_t bytes, kiln::size_t alignment, bool is_zeroed);
void* kiln_dynamic_shared();
kiln::size_t kiln_dynamic_shared_bytes();
/// Returns `address`. Atomic operations on the result have the given `kiln::Scope`.
void* kiln_scoped(const volatile void* address, int scope);
void kiln_fence(int scope, int order);

unsigned kiln_wave_size();
unsigned kiln_lane_id();
/// `lane` is less than the wave size.
unsigned kiln_shuffle(unsigned value, unsigned lane);
kiln::LaneMask kiln_ballot(bool vote);

long kiln_limit(int which);
long kiln_tuned(const char* name, int kind, long preferred);

bool kiln_target_is(const char* name);
/// An intrinsic if `constraints` is null, else assembly. The operands' addresses follow, then their sizes.
void kiln_native(const char* text, const char* constraints, void* result, kiln::size_t result_bytes, ...);

/// Throws on the host, which cannot read a GPU's memory.
void kiln_element_access();
void kiln_hostcall(const void* function, const void* request, kiln::size_t request_bytes, void* reply,
                   kiln::size_t reply_bytes);

[[noreturn]] void kiln_index_error(kiln::size_t index, kiln::size_t size);
/// The strings must be constants for the error to quote them. `kinds` is as in `kiln::FailureSite`.
[[noreturn]] void kiln_fail(const char* message, const char* detail = nullptr, const char* kinds = "",
                            kiln::size_t first = 0, kiln::size_t second = 0, kiln::size_t third = 0,
                            kiln::size_t fourth = 0, kiln::size_t fifth = 0);
}

// What <cstdlib> and <memory> need of the C library, apart from the heap.
#include <cstdlib>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
div_t div(int a, int b) noexcept { return {.quot = a / b, .rem = a % b}; }
ldiv_t ldiv(long a, long b) noexcept { return {.quot = a / b, .rem = a % b}; }
lldiv_t lldiv(long long a, long long b) noexcept { return {.quot = a / b, .rem = a % b}; }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

/// Makes `std::shared_ptr` count with atomics.
extern const char is_single_threaded __asm__("__libc_single_threaded");
const char is_single_threaded = 0;

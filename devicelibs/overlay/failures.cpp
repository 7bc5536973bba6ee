// The ways in which host code gives up, each turned into a kernel failure.
#include <kiln/primitives.hpp>

// Named by symbol, since the system's headers declare some of these in ways that would clash.
#define KILN_FAILS(name, symbol, parameters, message)                                                        \
  [[noreturn]] void name parameters __asm__(symbol);                                                         \
  [[gnu::always_inline]] void name parameters { kiln_fail(message); }

KILN_FAILS(assertion, "__assert_fail", (const char* expression, const char*, unsigned, const char*),
           expression)
KILN_FAILS(library_assertion, "_ZSt21__glibcxx_assert_failPKciS0_S0_",
           (const char*, int, const char*, const char* expression), expression)
KILN_FAILS(aborted, "abort", (), "abort was called")
KILN_FAILS(terminated, "_ZSt9terminatev", (), "std::terminate was called")
KILN_FAILS(pure_virtual, "__cxa_pure_virtual", (), "a pure virtual function was called")
KILN_FAILS(out_of_range, "_ZSt24__throw_out_of_range_fmtPKcz", (const char*, ...),
           "std::out_of_range was thrown")
// Every class with a virtual destructor names these, whether or not anything deletes one.
KILN_FAILS(deleted, "_ZdlPv", (void*), "a kernel cannot delete")
KILN_FAILS(deleted_with_size, "_ZdlPvm", (void*, kiln::size_t), "a kernel cannot delete")

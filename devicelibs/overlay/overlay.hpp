// The primitives that only the overlay uses.
#pragma once

#include <abi/heap.hpp>
#include <abi/mailbox.hpp>

extern "C" {
kiln::abi::Heap* kiln_heap();
kiln::abi::Mailbox* kiln_mailbox(bool is_for_printf);
/// Gives way to other threads for about a microsecond.
void kiln_pause();
}

// A function that uses a primitive is passed its thread's context, which then needs scratch memory. So the
// entry points are inlined, and hand what they get from primitives to one copy of the real work.
#define KILN_ENTRY [[gnu::always_inline]]

// What <kiln/primitives.hpp> means when kernel code is called on the host.
#include <kiln/error.hpp>
#include <kiln/primitives.hpp>

#include <fmt/core.h>

namespace {

[[noreturn]] void outside_kernel(const char* name) {
  throw kiln::Error(fmt::format("kiln::{} was called outside a kernel", name));
}

} // namespace

kiln::size_t kiln_global_id(unsigned /*dimension*/) { outside_kernel("global_id"); }
unsigned kiln_thread_id(unsigned /*dimension*/) { outside_kernel("thread_id"); }
unsigned kiln_block_id(unsigned /*dimension*/) { outside_kernel("block_id"); }
unsigned kiln_block_size(unsigned /*dimension*/) { outside_kernel("block_size"); }
unsigned kiln_grid_size(unsigned /*dimension*/) { outside_kernel("grid_size"); }
void kiln_barrier() { outside_kernel("barrier"); }
void* kiln_shared(kiln::size_t /*bytes*/, kiln::size_t /*alignment*/) { outside_kernel("shared"); }
void* kiln_dynamic_shared() { outside_kernel("dynamic_shared"); }
kiln::size_t kiln_dynamic_shared_bytes() { outside_kernel("dynamic_shared"); }

void* kiln_scoped(const volatile void* address, int /*scope*/) { return const_cast<void*>(address); }

void kiln_index_error(kiln::size_t index, kiln::size_t size) {
  throw kiln::Error(fmt::format("index {} is out of range for size {}", index, size));
}

void kiln_fail(const char* message) { throw kiln::Error(message); }

// What <kiln/primitives.hpp> means when kernel code is called on the host.
#include "core/device.hpp"
#include "core/device_choice.hpp"
#include "core/failure.hpp"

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
void* kiln_shared(kiln::size_t /*bytes*/, kiln::size_t /*alignment*/, bool /*is_zeroed*/) {
  outside_kernel("shared");
}
void* kiln_dynamic_shared() { outside_kernel("dynamic_shared"); }
kiln::size_t kiln_dynamic_shared_bytes() { outside_kernel("dynamic_shared"); }

void* kiln_scoped(const volatile void* address, int /*scope*/) { return const_cast<void*>(address); }

void kiln_fence(int /*scope*/, int order) { __atomic_thread_fence(order); }

unsigned kiln_wave_size() { outside_kernel("wave_size"); }
unsigned kiln_lane_id() { outside_kernel("lane_id"); }
unsigned kiln_shuffle(unsigned /*value*/, unsigned /*lane*/) { outside_kernel("shuffle"); }
kiln::LaneMask kiln_ballot(bool /*vote*/) { outside_kernel("ballot"); }

long kiln_limit(int which) {
  return kiln::detail::current_device().description().limits[static_cast<kiln::Limit>(which)];
}

long kiln_tuned(const char* name, int kind, long preferred) {
  return kiln::detail::resolve({.name = name, .kind = static_cast<kiln::Tune>(kind), .preferred = preferred},
                               kiln::detail::current_device());
}

bool kiln_target_is(const char* /*name*/) { return false; }
void kiln_native(const char* /*text*/, const char* constraints, void* /*result*/, kiln::size_t /*bytes*/,
                 ...) {
  outside_kernel(constraints ? "device_asm" : "intrinsic");
}
void kiln_hostcall(const void* /*function*/, const void* /*request*/, kiln::size_t /*request_bytes*/,
                   void* /*reply*/, kiln::size_t /*reply_bytes*/) {
  outside_kernel("HostFunction");
}

void kiln_index_error(kiln::size_t index, kiln::size_t size) {
  kiln_fail(kiln::FailureSite::index_message, nullptr, kiln::FailureSite::index_kinds, index, size);
}

void kiln_fail(const char* message, const char* /*detail*/, const char* kinds, kiln::size_t first,
               kiln::size_t second, kiln::size_t third, kiln::size_t fourth, kiln::size_t fifth) {
  kiln::Failure failure = kiln::detail::describe_failure({.message = message, .kinds = kinds, .file = {}},
                                                         {first, second, third, fourth, fifth});
  const std::string text = failure.message;
  throw kiln::KernelError(text, std::move(failure));
}

#include <kiln/async.hpp>

#include "core/access.hpp"
#include "core/device_choice.hpp"

#include <backends/fork.hpp>
#include <kiln/stream.hpp>

#include <atomic>
#include <cstdlib>

namespace kiln::detail {
namespace {

constinit std::atomic<unsigned> in_flight = 0;

void note_finished(std::atomic<unsigned>* count) {
  --*count;
  count->notify_all();
}

/// No thread may be inside a driver as that shuts down.
void wait_at_exit() {
  for (unsigned count = in_flight; count != 0 && !is_forked(); count = in_flight)
    in_flight.wait(count);
}

} // namespace

std::future<Kernel> on_another_thread(std::function<Kernel()> compile) {
  const Device device = Device::current();
  // This comes after the driver has started, and so runs before it stops.
  [[maybe_unused]] static const int registration = std::atexit(wait_at_exit);
  using Ticket = std::unique_ptr<std::atomic<unsigned>, decltype(&note_finished)>;
  ++in_flight;
  return std::async(
      std::launch::async,
      [device, compile = std::move(compile)](Ticket /*until_done*/) {
        make_current(Access::state(device));
        return compile();
      },
      Ticket(&in_flight, note_finished));
}

} // namespace kiln::detail

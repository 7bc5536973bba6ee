#include "commands.hpp"

#include <job/channel.hpp>
#include <job/compile_limits.hpp>
#include <job/encoding.hpp>
#include <job/environment.hpp>
#include <job/resident_memory.hpp>
#include <pipeline.hpp>
#include <targets/driver_assembler.hpp>
#include <targets/machine.hpp>

#include <fmt/core.h>
#include <llvm/Support/ErrorHandling.h>

#include <mimalloc.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

namespace kiln::tool {
namespace {

using Clock = std::chrono::steady_clock;

/// When the job in hand began, or zero. Whoever takes it gives the one reply.
constinit std::atomic<Clock::time_point> job_start; // NOLINT(bugprone-throwing-static-initialization)

bool take_job() { return job_start.exchange({}) != Clock::time_point(); }

void give_up(const std::string& reason) {
  if (!take_job())
    return;
  send_message(STDIN_FILENO, encode(Reply(Diagnostic{.text = reason, .is_fatal = true})));
  _exit(1);
}

void on_fatal_error(void* /*user_data*/, const char* reason, bool /*crash_report*/) {
  give_up(std::string("LLVM cannot compile this kernel: ") + reason);
}

/// A compile can be endless. It must neither take the machine nor outlive the application.
void watch(std::uint32_t seconds, std::uint32_t mebibytes) {
  constexpr int interval_milliseconds = 100;
  for (pollfd socket{.fd = STDIN_FILENO, .events = 0, .revents = 0};
       poll(&socket, 1, interval_milliseconds) <= 0;) {
    const Clock::time_point start = job_start;
    if (start == Clock::time_point())
      continue;
    if (Clock::now() - start > std::chrono::seconds(seconds))
      give_up(fmt::format("the compile took more than {} s; KILN_COMPILE_SECONDS sets that limit", seconds));
    if ((resident_bytes() >> 20U) > mebibytes)
      give_up(fmt::format("the compile took more than {} MiB; KILN_COMPILE_MIB sets that limit", mebibytes));
  }
  _exit(0);
}

/// An idle worker only holds memory. Once it refuses jobs, the application starts another; one that was sent
/// just before is still answered.
void refuse_jobs_if_idle(std::chrono::seconds patience) {
  pollfd socket{.fd = STDIN_FILENO, .events = POLLIN, .revents = 0};
  const timespec timeout{.tv_sec = patience.count(), .tv_nsec = 0};
  if (ppoll(&socket, 1, &timeout, nullptr) == 0)
    shutdown(STDIN_FILENO, SHUT_RD);
}

Reply answer(std::string_view message) {
  try {
    const auto request = decode<Request>(message);
    if (request.assembler)
      compiler::prepare_assembler(*request.assembler);
    Image image = compiler::compile(request.job, request.cache);
    if (request.assembler)
      compiler::assemble(*request.assembler, image);
    return image;
  } catch (const std::exception& error) {
    return Diagnostic{.text = error.what()};
  }
}

} // namespace

int run_worker() {
  llvm::install_fatal_error_handler(on_fatal_error);
  // The assembler reads from a pipe, and may fail first.
  std::signal(SIGPIPE, SIG_IGN);
  const CompileLimits limits = CompileLimits::from_environment();
  std::thread(watch, limits.seconds, limits.mebibytes).detach();

  // Each compile would otherwise fault in again the pages that the last one gave back.
  constexpr long kept_milliseconds = 10'000;
  mi_option_set(mi_option_decommit_delay, kept_milliseconds);
  mi_option_set(mi_option_segment_decommit_delay, kept_milliseconds);
  const std::chrono::seconds patience(number_setting("KILN_IDLE_SECONDS", 30));
  while (const std::optional<std::string> request = receive_message(STDIN_FILENO)) {
    job_start = Clock::now();
    const std::string reply = encode(answer(*request));
    if (take_job())
      send_message(STDIN_FILENO, reply);
    compiler::give_assembler_head_start();
    compiler::prepare_code_generator();
    refuse_jobs_if_idle(patience);
  }
  // The application waits for this, and nothing is left to save.
  _exit(0);
}

} // namespace kiln::tool

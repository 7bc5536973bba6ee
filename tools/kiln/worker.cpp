#include "commands.hpp"

#include <job/channel.hpp>
#include <job/encoding.hpp>
#include <job/environment.hpp>
#include <pipeline.hpp>

#include <llvm/Support/ErrorHandling.h>

#include <malloc.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <thread>

namespace kiln::tool {
namespace {

[[noreturn]] void reply_and_exit(void* /*user_data*/, const char* reason, bool /*crash_report*/) {
  send_message(STDIN_FILENO,
               encode(Reply(Diagnostic{.text = std::string("LLVM cannot compile this kernel: ") + reason,
                                       .is_fatal = true})));
  _exit(1);
}

/// A compile can be endless, and must not outlive the application.
void exit_with_application() {
  std::thread([] {
    pollfd socket{.fd = STDIN_FILENO, .events = 0, .revents = 0};
    while (poll(&socket, 1, -1) < 0) {
    }
    _exit(0);
  }).detach();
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
    return compiler::compile(request.job, request.cache);
  } catch (const std::exception& error) {
    return Diagnostic{.text = error.what()};
  }
}

} // namespace

int run_worker() {
  llvm::install_fatal_error_handler(reply_and_exit);
  exit_with_application();

  // Each compile would otherwise fault in again the pages that the last one gave back.
  constexpr int kept_bytes = 32 << 20;
  mallopt(M_TRIM_THRESHOLD, kept_bytes);
  mallopt(M_MMAP_THRESHOLD, kept_bytes);
  const std::chrono::seconds patience(number_setting("KILN_IDLE_SECONDS", 30));
  while (const std::optional<std::string> request = receive_message(STDIN_FILENO)) {
    send_message(STDIN_FILENO, encode(answer(*request)));
    refuse_jobs_if_idle(patience);
  }
  return 0;
}

} // namespace kiln::tool

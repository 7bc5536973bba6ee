#include "commands.hpp"

#include <job/channel.hpp>
#include <job/encoding.hpp>
#include <pipeline.hpp>

#include <llvm/Support/ErrorHandling.h>

#include <malloc.h>
#include <poll.h>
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
    pollfd socket{.fd = STDIN_FILENO, .events = POLLRDHUP, .revents = 0};
    while (poll(&socket, 1, -1) < 0) {
    }
    _exit(0);
  }).detach();
}

Reply answer(std::string_view request) {
  try {
    return compiler::compile(decode<Job>(request));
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
  while (const std::optional<std::string> request = receive_message(STDIN_FILENO))
    send_message(STDIN_FILENO, encode(answer(*request)));
  return 0;
}

} // namespace kiln::tool

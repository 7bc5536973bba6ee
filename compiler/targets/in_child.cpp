#include "targets/in_child.hpp"

#include <job/files.hpp>
#include <kiln/error.hpp>

#include <llvm/Support/ErrorHandling.h>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

namespace kiln::compiler {
namespace {

[[noreturn]] void report_and_exit(void* pipe, const char* reason, bool /*crash_report*/) {
  write_all(*static_cast<const Descriptor*>(pipe), reason);
  _exit(1);
}

[[noreturn]] void run_child(llvm::function_ref<std::string()> work, Descriptor& pipe) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  llvm::remove_fatal_error_handler();
  llvm::install_fatal_error_handler(report_and_exit, &pipe);
  _exit(write_all(pipe, work()) ? 0 : 1);
}

} // namespace

std::string in_child(llvm::function_ref<std::string()> work) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    throw CompileError("cannot make a pipe: " + last_error());
  const Descriptor from_child(ends[0]);
  const pid_t child = fork();
  if (Descriptor to_parent(ends[1]); child == 0)
    run_child(work, to_parent);
  if (child < 0)
    throw CompileError("cannot start a process: " + last_error());
  std::string output = read_rest(from_child).value_or("");
  if (int status = 0; waitpid(child, &status, 0) != child || status != 0)
    throw CompileError("LLVM cannot compile this kernel: " + (WIFEXITED(status) ? output : "it crashed"));
  return output;
}

} // namespace kiln::compiler

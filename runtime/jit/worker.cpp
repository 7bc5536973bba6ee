#include "jit/worker.hpp"

#include <job/channel.hpp>
#include <job/encoding.hpp>
#include <kiln/error.hpp>

#include <fmt/core.h>

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <mutex>
#include <thread>

namespace kiln::detail {
namespace {

/// Resolved as the library loads, since the loader may know it by a path relative to the working directory.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): only if memory runs out during loading
const char* const installed_compiler = []() noexcept -> const char* {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&compile_in_worker), &library);
  std::error_code ignored;
  return strdup(
      (std::filesystem::canonical(library.dli_fname, ignored).parent_path().parent_path() / "bin" / "kiln")
          .c_str());
}();

std::string compiler_path() {
  const char* setting = std::getenv("KILN_COMPILER");
  if (!setting || !*setting)
    return installed_compiler;
  if (std::string_view(setting) == "off")
    throw CompileError("a kernel has to be compiled, and KILN_COMPILER is off");
  return setting;
}

/// A compiler process, which reads jobs from a socket and exits when that closes.
class Worker {
public:
  Worker() {
    std::string path = compiler_path();
    std::array<int, 2> sockets{};
    int error = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) == 0 ? 0 : errno;
    if (error == 0) {
      socket_ = sockets[0];
      error = spawn(path, sockets[1]);
      close(sockets[1]);
      if (error != 0)
        close(socket_);
    }
    if (error != 0)
      throw CompileError(
          fmt::format("cannot start Kiln's compiler '{}': {}", path, std::generic_category().message(error)));
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() { stop(); }

  /// False in a forked child, whose parent still talks to the process, and if it has exited while idle.
  [[nodiscard]] bool is_usable() const {
    pollfd events{.fd = socket_, .events = POLLIN, .revents = 0};
    return owner_ == getpid() && poll(&events, 1, 0) == 0;
  }

  Reply run(const Job& job) {
    if (send_message(socket_, encode(job)))
      if (const std::optional<std::string> reply = receive_message(socket_))
        return decode<Reply>(*reply);
    const int status = stop();
    return Diagnostic{.text = WIFSIGNALED(status)
                                  ? fmt::format("Kiln's compiler died: {}", strsignal(WTERMSIG(status)))
                                  : std::string("Kiln's compiler exited without an answer"),
                      .is_fatal = true};
  }

private:
  int spawn(std::string& path, int socket) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

    // In a process group of its own, it does not get the Ctrl-C that the application may choose to survive.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

    std::string command = "worker";
    const std::array<char*, 3> arguments{path.data(), command.data(), nullptr};
    const int error = posix_spawn(&process_, path.c_str(), &files, &attributes, arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error;
  }

  /// Returns the wait status, or zero if the application has reaped the process itself.
  int stop() {
    int status = 0;
    if (socket_ < 0)
      return status;
    const bool is_ours = owner_ == getpid();
    // Closing would not be enough while a forked child holds a copy.
    if (is_ours)
      shutdown(socket_, SHUT_RDWR);
    close(std::exchange(socket_, -1));
    while (is_ours && waitpid(process_, &status, 0) < 0 && errno == EINTR) {
    }
    return status;
  }

  pid_t owner_ = getpid();
  pid_t process_ = 0;
  int socket_ = -1;
};

/// At most one worker for each core.
class WorkerPool {
public:
  Reply run(const Job& job) {
    Turn turn(*this);
    if (!turn.worker || !turn.worker->is_usable())
      turn.worker = std::make_unique<Worker>();
    std::unique_ptr<Worker> busy = std::move(turn.worker);
    Reply reply = busy->run(job);
    if (const auto* diagnostic = std::get_if<Diagnostic>(&reply); !diagnostic || !diagnostic->is_fatal)
      turn.worker = std::move(busy);
    return reply;
  }

private:
  /// Takes a place, which holds a worker or null, and gives it back with whatever it then holds.
  struct Turn {
    explicit Turn(WorkerPool& from) : pool(from) {
      std::unique_lock lock(pool.mutex_);
      pool.has_place_.wait(lock, [this] { return !pool.places_.empty(); });
      worker = std::move(pool.places_.back());
      pool.places_.pop_back();
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() {
      const std::scoped_lock lock(pool.mutex_);
      pool.places_.push_back(std::move(worker));
      pool.has_place_.notify_one();
    }

    WorkerPool& pool;
    std::unique_ptr<Worker> worker;
  };

  std::mutex mutex_;
  std::condition_variable has_place_;
  std::vector<std::unique_ptr<Worker>> places_{std::max(std::thread::hardware_concurrency(), 1U)};
};

} // namespace

Image compile_in_worker(const Job& job) {
  // Never destroyed: another thread may be compiling when the process exits.
  static auto* const pool = new WorkerPool;
  Reply reply = pool->run(job);
  if (const auto* diagnostic = std::get_if<Diagnostic>(&reply))
    throw CompileError(diagnostic->text);
  return std::get<Image>(std::move(reply));
}

} // namespace kiln::detail

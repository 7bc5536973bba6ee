#include <job/worker_pool.hpp>

#include <job/channel.hpp>
#include <job/compile_limits.hpp>
#include <job/environment.hpp>
#include <kiln/error.hpp>

#include <fmt/core.h>

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>

namespace kiln {
namespace {

/// What a process takes from its parent as it starts, and a compile depends on.
std::string surroundings(const std::string& compiler) {
  std::error_code removed;
  const CompileLimits limits = CompileLimits::from_environment();
  return fmt::format("{} {} ", limits.seconds, limits.mebibytes) + search_settings() + compiler + '\0' +
         std::filesystem::current_path(removed).native();
}

} // namespace

/// A compiler process, which reads jobs from a socket and exits when that closes.
class WorkerPool::Worker {
public:
  explicit Worker(std::string path) : surroundings_(surroundings(path)) {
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
  [[nodiscard]] bool is_usable(const std::string& compiler) const {
    pollfd events{.fd = socket_, .events = POLLIN, .revents = 0};
    return owner_ == getpid() && poll(&events, 1, 0) == 0 && surroundings_ == surroundings(compiler);
  }

  /// False if the process has stopped taking jobs.
  [[nodiscard]] bool send(std::string_view message) const { return send_message(socket_, message); }

  /// Waits for the answer, or ends the process if that is asked for first.
  void await(const std::stop_token& stop) const {
    const std::stop_callback interruption(stop, [this] { shutdown(socket_, SHUT_RDWR); });
    pollfd events{.fd = socket_, .events = POLLIN, .revents = 0};
    while (poll(&events, 1, -1) < 0 && errno == EINTR) {
    }
  }

  Reply receive() {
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
    const int error =
        posix_spawn(&process_, path.c_str(), &files, &attributes, arguments.data(), Environment::variables());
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

  std::string surroundings_;
  pid_t owner_ = getpid();
  pid_t process_ = 0;
  int socket_ = -1;
};

/// Takes a place, which holds a worker or null, and gives it back with whatever it then holds.
struct WorkerPool::Turn {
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

WorkerPool::WorkerPool(unsigned size) : places_(std::max(size, 1U)) {}

WorkerPool::~WorkerPool() = default;

Image WorkerPool::compile(const Request& request, const std::string& compiler, const std::stop_token& stop) {
  const std::string message = encode(request);
  Turn turn(*this);
  std::unique_ptr<Worker> busy = std::move(turn.worker);
  if (!busy || !busy->is_usable(compiler) || !busy->send(message)) {
    busy = std::make_unique<Worker>(compiler);
    // If this fails too, so does the receiving.
    std::ignore = busy->send(message);
  }
  busy->await(stop);
  Reply reply = busy->receive();
  const auto* diagnostic = std::get_if<Diagnostic>(&reply);
  if (!diagnostic || !diagnostic->is_fatal)
    turn.worker = std::move(busy);
  if (diagnostic)
    throw CompileError(diagnostic->text);
  return std::get<Image>(std::move(reply));
}

} // namespace kiln

#include "support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

namespace test {

std::filesystem::path prefix() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}
std::string tool(const std::string& name) { return prefix() / "bin" / name; }
std::string example(const std::string& name) { return prefix() / "share/kiln/examples" / name; }
std::string program(const std::string& name) { return prefix() / "share/kiln/programs" / name; }

std::string read_file(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

TemporaryDirectory::TemporaryDirectory() {
  std::string name = std::filesystem::temp_directory_path() / "kiln-test-XXXXXX";
  if (!mkdtemp(name.data()))
    throw std::runtime_error("cannot create " + name);
  path_ = name;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TemporaryDirectory::write(const std::string& name, const std::string& content) const {
  const std::filesystem::path path = path_ / name;
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << content;
  return path;
}

Process::Process(const std::vector<std::string>& command) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, logs_.write("out", "").c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, logs_.write("err", "").c_str(), O_WRONLY, 0);
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& argument : command)
    arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);

  const int error = posix_spawnp(&id_, arguments[0], &files, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0)
    throw std::runtime_error("cannot run " + command[0]);
}

Outcome Process::wait() {
  int status = -1;
  waitpid(id_, &status, 0);
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1,
          .out = read_file(logs_ / "out"),
          .err = read_file(logs_ / "err")};
}

Outcome run(const std::vector<std::string>& command) { return Process(command).wait(); }

std::string output_of(const std::vector<std::string>& command) {
  const Outcome outcome = run(command);
  if (outcome.status != 0)
    throw std::runtime_error(command[0] + " failed with status " + std::to_string(outcome.status) + ":\n" +
                             outcome.out + outcome.err);
  return outcome.out;
}

} // namespace test

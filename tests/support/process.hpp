// Running Kiln's tools as a user would.
#pragma once

#include <filesystem>
#include <ostream>
#include <string>
#include <vector>

namespace test {

/// The directory that holds bin, lib and share.
std::filesystem::path prefix();
std::string tool(const std::string& name);
std::string example(const std::string& name);
std::string program(const std::string& name);

std::string read_file(const std::filesystem::path& path);

class TemporaryDirectory {
public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  [[nodiscard]] std::string operator/(const std::string& name) const { return path_ / name; }
  /// Returns the file's path.
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  std::string write(const std::string& name, const std::string& content) const;

private:
  std::filesystem::path path_;
};

struct Outcome {
  /// The exit status, or -1 after a signal.
  int status = -1;
  std::string out;
  std::string err;
};

inline std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "status " << outcome.status << '\n' << outcome.out << outcome.err;
}

/// A command from the PATH that is running, with no shell.
class Process {
public:
  explicit Process(const std::vector<std::string>& command);
  [[nodiscard]] int id() const { return id_; }
  Outcome wait();

private:
  TemporaryDirectory logs_;
  int id_ = 0;
};

/// Starts one, and waits for it.
Outcome run(const std::vector<std::string>& command);
/// The same, and throws unless it succeeds. Returns its standard output.
std::string output_of(const std::vector<std::string>& command);

} // namespace test

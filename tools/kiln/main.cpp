#include "commands.hpp"

#include <cstdio>
#include <exception>
#include <string_view>

int main(int argc, char** argv) try {
  const std::span arguments(argv, static_cast<std::size_t>(argc));
  const std::string_view command = argc > 1 ? argv[1] : "";
  // Clang's driver runs its own executable with -cc1 for each file.
  if (std::string_view(argv[0]).ends_with("++") || command.starts_with("-cc1"))
    return kiln::tool::run_cxx(arguments);
  if (command == "worker")
    return kiln::tool::run_worker();
  return kiln::tool::run_command_line(arguments);
} catch (const std::exception& error) {
  std::fprintf(stderr, "kiln: %s\n", error.what());
  return 1;
}

// What the one executable can be. Each returns the exit status.
#pragma once

#include <span>
#include <string>

namespace kiln::tool {

/// `kiln-c++`: Clang, with Kiln's headers and library, embedding the kernels that it finds.
int run_cxx(std::span<char*> arguments);
/// `kiln worker`: compiles the jobs that arrive on the socket that is its standard input.
int run_worker();
/// `kiln compile` and the other subcommands.
int run_command_line(std::span<char*> arguments);

// Each throws `Error`.
void inspect(const std::string& path, bool disassembles);
void list_devices(bool shows_limits, bool lists_opencl);
void choose_device();
void doctor();
void print_cache_stats();
void list_cache();
void clear_cache();

} // namespace kiln::tool

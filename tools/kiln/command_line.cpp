#include "commands.hpp"

#include <kiln/error.hpp>
#include <kiln/stream.hpp>
#include <pipeline.hpp>

#include <CLI/CLI.hpp>
#include <fmt/core.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/raw_ostream.h>

#include <unistd.h>

#include <filesystem>
#include <map>

namespace kiln::tool {
namespace {

struct CompileRequest {
  std::string file;
  std::string kernel;
  std::string types;
  std::string emit = "obj";
  std::string output = "-";
  std::vector<std::string> link;
  SourceOptions source;
  Options options;
  bool is_device_function = false;
};

const std::map<std::string, Output>& outputs() {
  static const std::map<std::string, Output> names{
      {"llvm", Output::llvm}, {"asm", Output::assembly}, {"obj", Output::object}};
  return names;
}

/// Splits at the commas that are outside all brackets.
std::vector<std::string> split_types(const std::string& list) {
  std::vector<std::string> types;
  if (CLI::detail::trim_copy(list).empty())
    return types;
  types.emplace_back();
  int angles = 0;
  int parentheses = 0;
  for (const char character : list) {
    parentheses += static_cast<int>(character == '(' || character == '[') -
                   static_cast<int>(character == ')' || character == ']');
    if (parentheses == 0)
      angles += static_cast<int>(character == '<') - static_cast<int>(character == '>');
    if (character == ',' && angles == 0 && parentheses == 0)
      types.emplace_back();
    else
      types.back() += character;
  }
  for (std::string& type : types)
    CLI::detail::trim(type);
  return types;
}

void compile(const CompileRequest& request) {
  if (request.emit == "obj" && request.output == "-" && isatty(STDOUT_FILENO))
    throw Error("an object is not for a terminal: name a file with -o, or use --emit asm");
  const auto read = [&](const std::string& path) {
    if (std::error_code missing; std::filesystem::equivalent(path, request.output, missing))
      throw Error(fmt::format("the output '{}' would overwrite the source", request.output));
    return SourceText::from_file(path, request.source);
  };
  Options options = request.options;
  for (const std::string& path : request.link)
    options.link.push_back(read(path).share());
  llvm::install_fatal_error_handler([](void*, const char* reason, bool) {
    llvm::errs() << "kiln: LLVM cannot compile this kernel: " << reason << "\n";
    _exit(1);
  });

  const Image image = compiler::compile({.kernel = SourceKernel{.source = read(request.file),
                                                                .name = request.kernel,
                                                                .types = split_types(request.types)},
                                         .target = Target::parse(request.options.target),
                                         .options = options,
                                         .output = outputs().at(request.emit),
                                         .is_device_function = request.is_device_function});
  // Writes beside the output and renames, so a failure leaves no part of a file.
  if (llvm::Error error = llvm::writeToOutput(request.output, [&](llvm::raw_ostream& stream) {
        stream << image.code;
        stream.flush();
        return llvm::Error::success();
      }))
    throw Error("cannot write " + llvm::toString(std::move(error)));
}

void add_compile_options(CLI::App& command, CompileRequest& request) {
  command.add_option("file", request.file, "The C++ source")->required();
  command.add_option("--kernel", request.kernel, "A functor's type, a function or a function template")
      ->required();
  command.add_option("--types", request.types, "The argument types, separated by commas");
  command.add_option("--target", request.options.target, "cpu, sm_90, gfx90a:xnack- and the like")
      ->required();
  command.add_option("--emit", request.emit, "What to write")
      ->check(CLI::IsMember(outputs()))
      ->capture_default_str();
  command.add_option("-o,--output", request.output, "Where to write it; - is standard output")
      ->capture_default_str();
  command.add_option("-I", request.source.include_paths, "Search this directory for headers")
      ->allow_extra_args(false);
  command.add_option("-D", request.source.defines, "Define NAME or NAME=VALUE")->allow_extra_args(false);
  command.add_option("--std", request.source.standard, "The language standard")->capture_default_str();

  Options& options = request.options;
  command.add_option("--name", options.name, "The kernel's symbol");
  command.add_option("--wavefront-size", options.wavefront_size, "32 or 64");
  command.add_option("--unsafe-fp-atomics", options.unsafe_fp_atomics, "AMD's hardware float atomics")
      ->type_name("on|off");
  command.add_flag("--fast-math", options.fast_math, "Allow reassociation and approximate division");
  command.add_option("--code-object-version", options.code_object_version, "For AMD: 5 or 6");
  command.add_flag("--device-function", request.is_device_function,
                   "Compile a function for other device code to call");
  command.add_option("--min-threads", options.min_threads, "The fewest threads a block will have");
  command.add_option("--max-threads", options.max_threads, "The most threads a block will have");
  command.add_option("--max-registers", options.max_registers, "The most registers a thread may use");
  command.add_option("--bounds-checks", options.bounds_checks, "Check each index into a Span (default on)")
      ->type_name("on|off");
  command.add_flag("--always-inline", options.always_inline, "Inline every call that is not recursive");
  command
      .add_option("--link", request.link, "A source that defines functions which the kernel only declares")
      ->allow_extra_args(false);
  command.add_option("--stack-bytes", options.stack_bytes, "The stack that recursion may take")
      ->capture_default_str();
  command.add_flag("--debug", options.debug, "Keep line tables");
}

void list_devices() {
  constexpr double gibibyte = 1 << 30;
  const Device current = Device::current();
  for (const Device& device : Device::all())
    fmt::print("{:<8} {:<8} {:>6.1f} GiB  {}{}\n", device.id(), device.target(),
               static_cast<double>(device.memory_bytes()) / gibibyte, device.name(),
               device == current ? "  (default)" : "");
}

} // namespace

int run_command_line(std::span<char*> arguments) {
  CLI::App app("Compiles C++ kernels for GPUs and the CPU.", "kiln");
  app.set_version_flag("--version", "kiln " KILN_VERSION);
  app.require_subcommand(1);

  CompileRequest request;
  CLI::App& compile_command =
      *app.add_subcommand("compile", "Compile one kernel for one target; needs no GPU");
  add_compile_options(compile_command, request);
  compile_command.callback([&] { compile(request); });
  app.add_subcommand("devices", "List the devices that kernels can run on")->callback(list_devices);

  CLI11_PARSE(app, static_cast<int>(arguments.size()), arguments.data());
  return 0;
}

} // namespace kiln::tool

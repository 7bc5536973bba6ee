#include "commands.hpp"
#include "compile.hpp"

#include <CLI/CLI.hpp>

#include <filesystem>
#include <map>

namespace kiln::tool {
namespace {

/// A `--types` is for the run of `--kernel`s before it, or for the first run if there is none.
void add_kernel_options(CLI::App& command, std::vector<KernelGroup>& groups) {
  const auto add_kernel = [&groups](const std::string& name) {
    if (groups.empty() || (!groups.back().type_lists.empty() && !groups.back().kernels.empty()))
      groups.emplace_back();
    groups.back().kernels.push_back(name);
  };
  const auto add_types = [&groups](const std::string& list) {
    (groups.empty() ? groups.emplace_back() : groups.back()).type_lists.push_back(list);
  };
  command
      .add_option_function<std::string>("--kernel", add_kernel,
                                        "A functor's type, a function or a function template")
      ->trigger_on_parse();
  command
      .add_option_function<std::string>("--types", add_types,
                                        "Argument types, separated by commas, for the kernels just named")
      ->trigger_on_parse();
}

void add_compile_options(CLI::App& command, CompileRequest& request) {
  static const std::map<std::string, Emit> outputs{{"llvm", Emit::llvm},
                                                   {"asm", Emit::assembly},
                                                   {"obj", Emit::object},
                                                   {"bundle", Emit::bundle},
                                                   {"linkable", Emit::linkable}};
  command
      .add_option("input", request.inputs,
                  "A source, binaries from kiln-c++, recordings, or bundles to merge")
      ->required();
  add_kernel_options(command, request.groups);
  command.add_option("--target", request.targets, "cpu, spirv, sm_90, gfx90a:xnack- and the like")
      ->allow_extra_args(false);
  command
      .add_option_function<std::string>(
          "--emit", [&request](const std::string& name) { request.emit = outputs.at(name); },
          "What to write, if the output's name does not say")
      ->check(CLI::IsMember(outputs));
  command.add_option("-o,--output", request.output, "Where to write it; - is standard output")
      ->capture_default_str();
  command.add_option("--depfile", request.depfile,
                     "Write a rule for Make or Ninja here; also -MF, or -MD for beside the output");
  command.add_option("-j,--jobs", request.workers,
                     "How many compiles to run at once; one for each core by default");
  command.add_flag("-q,--quiet", request.is_quiet, "Show no progress");
  command.add_option("-I", request.source.include_paths, "Search this directory for headers")
      ->allow_extra_args(false);
  command.add_option("-D", request.source.defines, "Define NAME or NAME=VALUE")->allow_extra_args(false);
  command.add_option("--std", request.source.standard, "The language standard; also -std=")
      ->capture_default_str();

  static const std::map<std::string, Dialect> dialects{
      {"c++", Dialect::cpp}, {"cuda", Dialect::cuda}, {"hip", Dialect::hip}};
  command
      .add_option_function<std::string>(
          "-x,--dialect", [&request](const std::string& name) { request.source.dialect = dialects.at(name); },
          "What the source is, if its name does not say")
      ->check(CLI::IsMember(dialects));
  command
      .add_option("--flag", request.source.flags, "A build option of NVRTC's, as in --flag=--use_fast_math")
      ->allow_extra_args(false);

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

/// Compilers spell some long options with one dash, which CLI11 cannot. It takes the words in reverse.
std::vector<std::string> respelled(std::span<char*> arguments) {
  std::vector<std::string> words(arguments.rbegin(), arguments.rend() - 1);
  for (std::string& word : words)
    if (word.starts_with("-std=") || word == "-MD" || word == "-MMD")
      word.insert(0, "-");
    else if (word.starts_with("-MF"))
      word.replace(0, 3, word == "-MF" ? "--depfile" : "--depfile=");
  return words;
}

} // namespace

int run_command_line(std::span<char*> arguments) {
  CLI::App app("Compiles C++ kernels for GPUs and the CPU.", "kiln");
  app.set_version_flag("--version", "kiln " KILN_VERSION);
  app.require_subcommand(1);

  CompileRequest request;
  bool wants_depfile = false;
  CLI::App& compile_command = *app.add_subcommand("compile", "Compile kernels ahead of time; needs no GPU");
  add_compile_options(compile_command, request);
  compile_command.add_flag("--MD,--MMD", wants_depfile)->group("");
  compile_command.callback([&] {
    if (wants_depfile && request.depfile.empty())
      request.depfile = std::filesystem::path(request.output).replace_extension(".d");
    compile(request);
  });

  std::string file;
  bool disassembles = false;
  CLI::App& inspect_command =
      *app.add_subcommand("inspect", "List the kernels in a file, with their targets and resources");
  inspect_command
      .add_option("file", file,
                  "A bundle, a recording, a binary from kiln-c++, an AMD code object, or CUDA or HIP source")
      ->required();
  inspect_command.add_flag("-d,--disassemble", disassembles, "Show their instructions too");
  inspect_command.callback([&] { inspect(file, disassembles); });

  CLI::App& cache = *app.add_subcommand("cache", "Look after the disk cache")->require_subcommand(1);
  cache.add_subcommand("stats", "Show its folder and size")->callback(print_cache_stats);
  cache.add_subcommand("list", "List its entries, the most recently used first")->callback(list_cache);
  cache.add_subcommand("clear", "Remove its entries")->callback(clear_cache);
  CLI::App& devices = *app.add_subcommand("devices", "List the devices that kernels can run on");
  bool shows_limits = false;
  bool chooses = false;
  bool lists_opencl = false;
  devices.add_flag("--opencl", lists_opencl, "List the OpenCL devices instead");
  devices.add_flag("-l,--limits", shows_limits, "Show their limits too");
  devices.add_flag("--choose", chooses,
                   "Ask for one and print its id, as in KILN_DEVICE=$(kiln devices --choose)");
  devices.callback([&] { chooses ? choose_device() : list_devices(shows_limits, lists_opencl); });

  app.add_subcommand("doctor", "Check the installation, and run a kernel on each device")->callback(doctor);

  try {
    app.parse(respelled(arguments));
  } catch (const CLI::ParseError& error) {
    return app.exit(error);
  }
  return 0;
}

} // namespace kiln::tool

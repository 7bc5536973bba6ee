#include "pipeline.hpp"

#include "frontend/installation.hpp"
#include "frontend/source.hpp"
#include "link_user_code.hpp"
#include "passes/library.hpp"
#include "passes/passes.hpp"
#include "passes/run_passes.hpp"
#include "targets/code_target.hpp"

#include <job/abi.hpp>
#include <job/stopwatch.hpp>
#include <kiln/error.hpp>

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace kiln::compiler {
namespace {

bool is_symbol_character(char character) { return llvm::isAlnum(character) || character == '_'; }

unsigned max_threads(const Options& options) {
  return options.max_threads == 0 ? abi::max_block_threads : options.max_threads;
}

unsigned max_threads(const Job& job, const Options& options) {
  const auto [x, y, z] = job.facts.launch.value_or(LaunchFacts{}).block;
  return x * y * z == 0 ? max_threads(options) : x * y * z;
}

void check_options(const Options& options) {
  if (!options.name.empty() && (llvm::isDigit(options.name[0]) || options.name == "_" ||
                                !llvm::all_of(options.name, is_symbol_character)))
    throw CompileError(
        fmt::format("the name '{}' is not an identifier of ASCII letters, digits and '_'", options.name));
  if (options.wavefront_size != 0 && options.wavefront_size != 32 && options.wavefront_size != 64)
    throw CompileError(fmt::format("the wavefront size must be 32 or 64, not {}", options.wavefront_size));
  if (constexpr unsigned most = 256 << 10; options.stack_bytes > most)
    throw CompileError(fmt::format("stack_bytes is {}, and the limit is {}", options.stack_bytes, most));
  if (options.max_threads > abi::max_block_threads)
    throw CompileError(
        fmt::format("max_threads is {}, and the limit is {}", options.max_threads, abi::max_block_threads));
  if (options.min_threads > max_threads(options))
    throw CompileError(fmt::format("min_threads is {}, and a block has at most {}", options.min_threads,
                                   max_threads(options)));
  if (const unsigned version = options.code_object_version; version != 0 && version != 5 && version != 6)
    throw CompileError(fmt::format("the code object version must be 5 or 6, not {}", version));
}

std::unique_ptr<CodeTarget> make_target(const Job& job) {
  check_options(job.options);
  if (job.target.isa == Isa::ptx)
    return make_ptx_target(job.target, job.options);
  if (job.target.isa == Isa::gcn)
    return make_gcn_target(job.target, job.options);
  if (job.target.isa == Isa::spirv)
    return make_spirv_target(job.options);
  return make_host_target(job.target, job.options);
}

/// LLVM's own handler would print an error and exit.
void collect_error(const llvm::DiagnosticInfo* diagnostic, void* errors) {
  if (diagnostic->getSeverity() != llvm::DS_Error)
    return;
  llvm::raw_string_ostream stream(*static_cast<std::string*>(errors));
  llvm::DiagnosticPrinterRawOStream printer(stream);
  diagnostic->print(printer << "\n");
}

ParsedKernel load(const Job& job, const CacheSettings& cache, llvm::LLVMContext& context) {
  if (const auto* source = std::get_if<SourceKernel>(&job.kernel))
    return parse_source(*source, job.is_device_function, cache, context);
  const auto& portable = std::get<PortableKernel>(job.kernel);

  return {.name = portable.name,
          .module = read_module({portable.bitcode, portable.name}, context),
          .arguments = portable.arguments,
          .dependencies = {}};
}

/// With what the source and its build options ask for.
Options effective_options(Options options, const BuildFlags& flags, const ParsedKernel& parsed) {
  if (parsed.max_threads != 0)
    options.max_threads = std::min(max_threads(options), parsed.max_threads);
  if (options.max_registers == 0)
    options.max_registers = flags.max_registers;
  options.debug |= flags.has_line_tables;
  return options;
}

Image list_kernels(const SourceText& source, const CacheSettings& cache) {
  llvm::LLVMContext context;
  ParsedKernel parsed = list_source(source, cache, context);
  Image image;
  image.dependencies = std::move(parsed.dependencies);
  image.dependencies.push_back(compiler_dependency());
  for (std::string& name : parsed.kernels)
    image.kernels.emplace_back().name = std::move(name);
  return image;
}

void name_kernel(Unit& unit, llvm::Function& kernel) {
  constexpr std::size_t longest_derived_name = 100;
  std::string symbol = unit.options.name;
  if (symbol.empty()) {
    symbol = "kiln_" + unit.info.name.substr(0, longest_derived_name);
    std::ranges::replace_if(symbol, std::not_fn(is_symbol_character), '_');
  }
  if (llvm::GlobalValue* taken = unit.module.getNamedValue(symbol)) {
    if (!taken->hasLocalLinkage())
      throw CompileError(fmt::format("the name '{}' is that of a function which the kernel calls", symbol));
    taken->setName("kiln.renamed");
  }
  kernel.setName(symbol);
  // A debugger would otherwise show the name of Kiln's entry.
  if (llvm::DISubprogram* description = kernel.getSubprogram())
    description->replaceLinkageName(llvm::MDString::get(kernel.getContext(), symbol));
  unit.info.symbol = std::move(symbol);
}

void retarget(Unit& unit, const CodeTarget& target) {
  if (unit.info.static_shared_bytes > target.max_static_shared_bytes())
    throw CompileError(fmt::format(
        "{} has {} bytes of static shared memory, and the limit is {}; kiln::dynamic_shared can have more",
        unit.info.name, unit.info.static_shared_bytes, target.max_static_shared_bytes()));
  if (!unit.options.debug)
    llvm::StripDebugInfo(unit.module);
  change_layout(unit, target.machine().createDataLayout());
  unit.module.setTargetTriple(target.machine().getTargetTriple());
}

/// A fault in one of Kiln's passes should be an error, and not a wrong kernel.
void verify(const Unit& unit) {
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  if (llvm::verifyModule(unit.module, &stream))
    throw CompileError(
        fmt::format("Kiln produced invalid IR for {}; please report this:\n{}", unit.info.name, problems));
}

std::string emit(Unit& unit, const CodeTarget& target, Output output) {
  if (output != Output::llvm)
    return target.emit(unit, output);
  std::string text;
  llvm::raw_string_ostream(text) << unit.module;
  return text;
}

} // namespace

Image compile(const Job& job, const CacheSettings& cache) {
  if (job.output == Output::kernel_list)
    return list_kernels(std::get<SourceKernel>(job.kernel).source, cache);

  Image image;
  Stopwatch stopwatch;
  const std::unique_ptr<CodeTarget> target = make_target(job);
  std::string errors;
  llvm::LLVMContext context;
  context.setDiagnosticHandlerCallBack(collect_error, &errors);
  context.setDiscardValueNames(true);

  ParsedKernel parsed = load(job, cache, context);
  const BuildFlags flags = job.source() ? BuildFlags::parse(job.source()->options.flags) : BuildFlags();
  const Options options = effective_options(job.options, flags, parsed);
  Unit unit{.module = *parsed.module,
            .options = options,
            .target = job.target,
            .facts = job.facts,
            .wave_size = target->wave_size(),
            .is_device_function = job.is_device_function,
            .info = {},
            .dependencies = {compiler_dependency()},
            .limits = job.limits.value_or(Limits::assumed(job.target.isa)),
            .flags = flags};
  const auto end_stage = [&](const char* stage, const char* code) {
    image.times.push_back({.stage = stage, .milliseconds = stopwatch.lap()});
    if (job.keeps_stages && code)
      image.stages.push_back({.name = code, .code = emit(unit, *target, Output::llvm)});
  };
  unit.info.name = parsed.name;
  unit.info.min_threads = std::max(job.options.min_threads, 1U);
  unit.info.max_threads = max_threads(job, options);
  unit.info.arguments = std::move(parsed.arguments);
  bind_globals(unit, unit.module, 0, job.source() != nullptr);
  llvm::append_range(unit.dependencies, parsed.dependencies);
  link_user_code(unit, job, cache);
  end_stage(parsed.used_preamble ? "front end after precompiled includes" : "front end", "portable.ll");

  lower_exceptions(unit);
  wrap_entry(unit);
  place_shared(unit);
  link_overlay(unit);
  skip_error_messages(unit);
  prepare(unit);
  flatten(unit);
  read_arguments_in_place(unit);
  target->report_missing_features(unit);
  validate(unit);
  end_stage("flatten", "flattened.ll");

  if (!target->has_hardware_waves())
    keep_waves_in_step(unit);

  guard_recursion(unit);
  place_resources(unit);
  trace_pointers(unit);
  if (job.is_device_function)
    detach_from_runtime(unit);
  lower_atomic_scopes(unit, target->scope_names());
  lower_primitives(unit);
  retarget(unit, *target);
  if (!job.options.fast_math)
    target->settle_arithmetic(unit);
  llvm::Function& kernel = target->add_kernel(unit);
  target->legalize(unit);
  name_kernel(unit, kernel);
  verify(unit);
  end_stage("lower", "lowered.ll");

  if (job.facts.launch || !job.facts.values.empty()) {
    target->specialize(unit);
    verify(unit);
    end_stage("specialise", "specialised.ll");
  }

  run_passes(unit.module, target->optimization_pipeline(unit), &target->machine());
  target->after_optimization(unit);
  end_stage("optimise", "optimised.ll");

  if (job.keeps_stages) {
    const std::unique_ptr<llvm::Module> copy = llvm::CloneModule(unit.module);
    Unit twin{
        .module = *copy, .options = options, .target = job.target, .facts = job.facts, .info = unit.info};
    image.stages.push_back({.name = "assembly.s", .code = emit(twin, *target, Output::assembly)});
  }

  image.code = emit(unit, *target, job.output);
  if (!errors.empty())
    throw CompileError(fmt::format("cannot compile {} for {}:{}", unit.info.name, job.target.id(), errors));
  end_stage("emit", nullptr);

  image.info = std::move(unit.info);
  image.dependencies = std::move(unit.dependencies);
  return image;
}

} // namespace kiln::compiler

#include "passes/run_passes.hpp"

#include "passes/check_stream.hpp"
#include "passes/unroll_small_loops.hpp"
#include "passes/version_checked_loops.hpp"
#include "specialize/mark_short_loops.hpp"
#include "specialize/prove_checks.hpp"

#include <kiln/error.hpp>

#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/IPO/Inliner.h>
#include <llvm/Transforms/InstCombine/InstCombine.h>

namespace kiln::compiler {
namespace {

/// A call costs a GPU far more than a CPU, and hides the kernel's constants from the callee.
constexpr int inline_threshold = 5000;

llvm::ModuleInlinerWrapperPass eager_inliner(llvm::PassBuilder& builder) {
  llvm::InlineParams parameters;
  parameters.DefaultThreshold = inline_threshold;
  constexpr unsigned devirtualization_rounds = 4;
  llvm::ModuleInlinerWrapperPass inliner(parameters, false, {}, llvm::InliningAdvisorMode::Default,
                                         devirtualization_rounds);
  llvm::cantFail(
      builder.parsePassPipeline(inliner.getPM(), "function(sroa,early-cse,simplifycfg,tailcallelim)"));
  return inliner;
}

void register_own_passes(llvm::PassBuilder& builder) {
  using Nested = llvm::ArrayRef<llvm::PassBuilder::PipelineElement>;
  builder.registerPipelineParsingCallback(
      [&builder](llvm::StringRef name, llvm::ModulePassManager& passes, Nested) {
        if (name == "inline-eagerly")
          passes.addPass(eager_inliner(builder));
        return name == "inline-eagerly";
      });
  builder.registerPipelineParsingCallback(
      [](llvm::StringRef name, llvm::FunctionPassManager& passes, Nested) {
        if (name == "version-checked-loops")
          passes.addPass(VersionCheckedLoops());
        else if (name.consume_front("unroll-small-loops"))
          passes.addPass(UnrollSmallLoops{.is_variant = name == "<variant>"});
        else if (name == "prove-checks")
          passes.addPass(ProveChecks());
        else if (name == "combine")
          passes.addPass(llvm::InstCombinePass());
        else if (name == "check-stream")
          passes.addPass(CheckStream());
        else
          return false;
        return true;
      });
  builder.registerPipelineParsingCallback([](llvm::StringRef name, llvm::LoopPassManager& passes, Nested) {
    if (name == "mark-short-loops")
      passes.addPass(MarkShortLoops());
    return name == "mark-short-loops";
  });
}

template <class Code> void run(Code& code, llvm::StringRef pipeline, llvm::TargetMachine* machine) {
  llvm::PipelineTuningOptions tuning;
  tuning.SLPVectorization = true;
  llvm::PassBuilder builder(machine, tuning);
  register_own_passes(builder);

  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);

  llvm::PassManager<Code> passes;
  if (llvm::Error error = builder.parsePassPipeline(passes, pipeline))
    throw CompileError(llvm::toString(std::move(error)));
  passes.run(code, std::get<llvm::AnalysisManager<Code>&>(std::tie(functions, modules)));
}

} // namespace

void run_passes(llvm::Module& module, llvm::StringRef pipeline, llvm::TargetMachine* machine) {
  run(module, pipeline, machine);
}

void run_passes(llvm::Function& function, llvm::StringRef pipeline, llvm::TargetMachine& machine) {
  run(function, pipeline, &machine);
}

} // namespace kiln::compiler

#include "targets/machine.hpp"

#include <kiln/error.hpp>

#include <fmt/core.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <map>
#include <mutex>

namespace kiln::compiler {
namespace {

struct Use {
  llvm::TargetMachine* machine = nullptr;
  llvm::CodeGenFileType type{};

  bool operator==(const Use&) const = default;
};

/// It can run only once.
struct CodeGenerator {
  explicit CodeGenerator(const Use& wanted) : use(wanted) {
    passes.add(new llvm::TargetLibraryInfoWrapperPass(use.machine->getTargetTriple()));
    if (use.machine->addPassesToEmitFile(passes, stream, nullptr, use.type))
      throw CompileError("LLVM cannot write that kind of file for this target");
  }

  Use use;
  llvm::SmallString<0> code;
  llvm::raw_svector_ostream stream{code};
  llvm::legacy::PassManager passes;
};

Use last_use;
std::unique_ptr<CodeGenerator> prepared;

} // namespace

void initialize_llvm_targets() {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::InitializeAllTargets();
    llvm::InitializeAllTargetMCs();
    llvm::InitializeAllAsmPrinters();
    llvm::InitializeAllAsmParsers();
  });
}

llvm::TargetMachine& target_machine(const std::string& triple_name, const std::string& processor,
                                    const std::string& features) {
  static std::map<std::string, std::unique_ptr<llvm::TargetMachine>> machines;
  const std::string key = processor + " " + features;
  if (const auto found = machines.find(key); found != machines.end())
    return *found->second;

  initialize_llvm_targets();
  const llvm::Triple triple(triple_name);
  std::string problem;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, problem);
  if (!target)
    throw CompileError(problem);
  // LLVM would only warn, and compile for some other chip.
  if (!std::unique_ptr<llvm::MCSubtargetInfo>(target->createMCSubtargetInfo(triple, "", ""))
           ->isCPUStringValid(processor))
    throw CompileError(
        fmt::format("unknown target '{}': LLVM {} has no such processor", processor, LLVM_VERSION_MAJOR));
  llvm::TargetOptions options;
  options.MCOptions.AsmVerbose = true;
  // For PTX the highest level only repeats a pass that has run.
  const auto level = triple.isNVPTX() ? llvm::CodeGenOptLevel::Default : llvm::CodeGenOptLevel::Aggressive;
  machines[key].reset(target->createTargetMachine(triple, processor, features, options, llvm::Reloc::PIC_,
                                                  std::nullopt, level));
  return *machines[key];
}

std::string generate_code(llvm::Module& module, llvm::TargetMachine& machine, llvm::CodeGenFileType type) {
  std::unique_ptr<CodeGenerator> generator = std::move(prepared);
  last_use = {.machine = &machine, .type = type};
  if (!generator || generator->use != last_use)
    generator = std::make_unique<CodeGenerator>(last_use);
  generator->passes.run(module);
  return std::string(generator->code);
}

void prepare_code_generator() {
  if (last_use.machine && !prepared)
    prepared = std::make_unique<CodeGenerator>(last_use);
}

} // namespace kiln::compiler

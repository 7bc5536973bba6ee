#include "passes/library.hpp"

#include <kiln/error.hpp>

#include <fmt/core.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Linker/Linker.h>

namespace kiln::compiler {

std::unique_ptr<llvm::Module> open_library(llvm::MemoryBufferRef bitcode, llvm::LLVMContext& context) {
  llvm::Expected<std::unique_ptr<llvm::Module>> library = llvm::getLazyBitcodeModule(bitcode, context);
  if (!library)
    throw CompileError(fmt::format("cannot read '{}': {}", std::string_view(bitcode.getBufferIdentifier()),
                                   llvm::toString(library.takeError())));
  return std::move(*library);
}

std::unique_ptr<llvm::Module> read_module(llvm::MemoryBufferRef bitcode, llvm::LLVMContext& context) {
  std::unique_ptr<llvm::Module> module = open_library(bitcode, context);
  if (llvm::Error error = module->materializeAll())
    throw CompileError(llvm::toString(std::move(error)));
  return module;
}

void link_library(llvm::Module& module, std::unique_ptr<llvm::Module> library, bool stay_visible) {
  const std::string name = library->getModuleIdentifier();
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  const auto internalize = [stay_visible](llvm::Module& linked, const llvm::StringSet<>& symbols) {
    for (const auto& symbol : symbols)
      if (auto* global = llvm::dyn_cast_or_null<llvm::GlobalObject>(linked.getNamedValue(symbol.getKey()));
          global && !global->isDeclaration() && !stay_visible) {
        global->setComdat(nullptr);
        global->setLinkage(llvm::GlobalValue::InternalLinkage);
      }
  };
  if (llvm::Linker::linkModules(module, std::move(library), llvm::Linker::LinkOnlyNeeded, internalize))
    throw CompileError(fmt::format("cannot link '{}'", name));
}

std::vector<std::string> exports_of(const llvm::Module& library) {
  std::vector<std::string> symbols;
  for (const llvm::GlobalObject& object : library.global_objects())
    if (!object.isDeclaration() && !object.hasLocalLinkage())
      symbols.push_back(object.getName().str());
  return symbols;
}

} // namespace kiln::compiler

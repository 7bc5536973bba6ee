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

void link_library(llvm::Module& module, std::unique_ptr<llvm::Module> library) {
  const std::string name = library->getModuleIdentifier();
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  const auto internalize = [](llvm::Module& linked, const llvm::StringSet<>& symbols) {
    for (const auto& symbol : symbols)
      if (auto* global = llvm::dyn_cast_or_null<llvm::GlobalObject>(linked.getNamedValue(symbol.getKey()));
          global && !global->isDeclaration()) {
        global->setComdat(nullptr);
        global->setLinkage(llvm::GlobalValue::InternalLinkage);
      }
  };
  if (llvm::Linker::linkModules(module, std::move(library), llvm::Linker::LinkOnlyNeeded, internalize))
    throw CompileError(fmt::format("cannot link '{}'", name));
}

} // namespace kiln::compiler

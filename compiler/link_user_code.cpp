#include "link_user_code.hpp"

#include "frontend/extract.hpp"
#include "frontend/source.hpp"
#include "passes/call_chain.hpp"
#include "passes/library.hpp"
#include "passes/passes.hpp"

#include <kiln/error.hpp>

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/Compression.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace kiln::compiler {
namespace {

class UserLinker {
public:
  UserLinker(Unit& unit, const Job& job) : unit_(unit), job_(job), modules_(job.libraries.size()) {}

  void add_source(std::unique_ptr<llvm::Module> module) {
    if (module) {
      bind_globals(unit_, *module, modules_.size() + 1, true);
      for (const std::string& symbol : exports_of(*module)) {
        const llvm::GlobalValue* own = unit_.module.getNamedValue(symbol);
        if ((own && !own->isDeclaration()) || !owners_.try_emplace(symbol, modules_.size()).second)
          refuse(*module->getNamedValue(symbol),
                 "is defined twice: a source in .link may only define what is missing");
      }
    }
    modules_.push_back(std::move(module));
  }

  void link() {
    for (std::size_t index = 0; index < job_.libraries.size(); ++index)
      for (const std::string& symbol : job_.libraries[index].exports)
        owners_.try_emplace(symbol, index);

    while (const llvm::GlobalObject* missing = next_missing()) {
      const llvm::Module& owner = module(owners_.lookup(missing->getName()));
      check_types(owner);
      // What one file brings may need more of a file that was linked before, so each is kept whole.
      link_library(unit_.module, llvm::CloneModule(owner), true);
    }
    for (llvm::GlobalObject& object : unit_.module.global_objects())
      if (!object.isDeclaration() && object.getName() != entry_symbol)
        object.setLinkage(llvm::GlobalValue::InternalLinkage);
  }

private:
  [[noreturn]] void refuse(const llvm::GlobalValue& symbol, std::string_view problem) const {
    throw CompileError(
        fmt::format("cannot compile {}: '{}' {}", unit_.info.name, demangled_name(symbol), problem));
  }

  [[nodiscard]] const llvm::GlobalObject* next_missing() const {
    for (const llvm::GlobalObject& object : unit_.module.global_objects())
      if (object.isDeclaration() && owners_.contains(object.getName()))
        return &object;
    return nullptr;
  }

  /// A symbol does not include the return type, nor any type under extern "C".
  void check_types(const llvm::Module& owner) const {
    for (const llvm::Function& declared : unit_.module)
      if (const llvm::GlobalValue* defined = owner.getNamedValue(declared.getName());
          declared.isDeclaration() && defined && !defined->isDeclaration() && !defined->hasLocalLinkage() &&
          defined->getValueType() != declared.getValueType())
        refuse(declared, "is declared with one type and defined with another");
  }

  const llvm::Module& module(std::size_t index) {
    if (!modules_[index]) {
      const PortableLibrary& library = job_.libraries[index];
      llvm::SmallVector<std::uint8_t> bitcode;
      if (llvm::Error error = llvm::compression::zstd::decompress(
              llvm::arrayRefFromStringRef(library.bitcode), bitcode, library.bitcode_bytes))
        throw CompileError(llvm::toString(std::move(error)));
      modules_[index] =
          read_module({llvm::toStringRef(bitcode), "another file's functions"}, unit_.module.getContext());
      bind_globals(unit_, *modules_[index], index + 1, false);
    }
    return *modules_[index];
  }

  Unit& unit_;
  const Job& job_;
  /// The job's libraries, each read when it is first needed, and then the sources.
  std::vector<std::unique_ptr<llvm::Module>> modules_;
  llvm::StringMap<std::size_t> owners_;
};

} // namespace

void link_user_code(Unit& unit, const Job& job, const CacheSettings& cache) {
  UserLinker linker(unit, job);
  for (const Source& source : job.options.link) {
    ParsedKernel parsed = parse_library(*SourceText::of(source), cache, unit.module.getContext());
    llvm::append_range(unit.dependencies, parsed.dependencies);
    linker.add_source(std::move(parsed.module));
  }
  linker.link();
}

} // namespace kiln::compiler

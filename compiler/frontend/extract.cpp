// Copies on demand, so that a kernel costs time in proportion to its own size and not its file's.
#include "frontend/extract.hpp"

#include "passes/ir_utilities.hpp"

#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include <vector>

namespace kiln::compiler {
namespace {

/// Libraries write `static const char* name = "..."` in a function, and mean a constant.
bool is_constant(const llvm::GlobalVariable& variable) {
  const auto is_load = [](const llvm::User* user) { return llvm::isa<llvm::LoadInst>(user); };
  return variable.isConstant() ||
         (variable.getName().starts_with("_ZZ") && variable.getValueType()->isPointerTy() &&
          llvm::all_of(variable.users(), is_load));
}

class Extractor final : public llvm::ValueMaterializer {
public:
  Extractor(llvm::Module& destination, Substitution substitution)
      : destination_(destination), substitution_(substitution) {}

  llvm::Value* materialize(llvm::Value* value) override {
    const auto* global = llvm::dyn_cast<llvm::GlobalValue>(value);
    return global ? declare(*global) : nullptr;
  }

  llvm::GlobalObject* declare(const llvm::GlobalValue& global) {
    // An indirect function has no object, and becomes a declaration that validation reports.
    const llvm::GlobalObject* original = llvm::isa<llvm::GlobalAlias>(global)
                                             ? global.getAliaseeObject()
                                             : llvm::cast<llvm::GlobalObject>(&global);
    if (original == substitution_.placeholder)
      original = substitution_.replacement;
    if (llvm::Value* known = copies_.lookup(original))
      return llvm::cast<llvm::GlobalObject>(known);

    llvm::GlobalObject* copy = nullptr;
    if (const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(original)) {
      auto* variable_copy = new llvm::GlobalVariable(
          destination_, variable->getValueType(), is_constant(*variable), llvm::GlobalValue::ExternalLinkage,
          nullptr, variable->getName(), nullptr, variable->getThreadLocalMode());
      variable_copy->setAlignment(variable->getAlign());
      variable_copy->setAttributes(variable->getAttributes());
      copy = variable_copy;
    } else {
      llvm::Function* function_copy =
          llvm::Function::Create(llvm::cast<llvm::FunctionType>(original->getValueType()),
                                 llvm::GlobalValue::ExternalLinkage, original->getName(), destination_);
      if (const auto* function = llvm::dyn_cast<llvm::Function>(original))
        function_copy->setAttributes(function->getAttributes());
      copy = function_copy;
    }
    copies_[original] = copy;
    if (!original->isDeclaration() && !llvm::isa<llvm::GlobalIFunc>(original))
      undefined_.emplace_back(original, copy);
    return copy;
  }

  void define_all() {
    while (!undefined_.empty()) {
      const auto [original, copy] = undefined_.back();
      undefined_.pop_back();
      if (const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(original))
        llvm::cast<llvm::GlobalVariable>(copy)->setInitializer(
            llvm::MapValue(variable->getInitializer(), copies_, llvm::RF_None, nullptr, this));
      else
        define(*llvm::cast<llvm::Function>(original), *llvm::cast<llvm::Function>(copy));
      copy->setLinkage(llvm::GlobalValue::InternalLinkage);
      copy->setSection("");
    }
  }

private:
  void define(const llvm::Function& original, llvm::Function& copy) {
    for (const llvm::Argument& argument : original.args())
      copies_[&argument] = copy.getArg(argument.getArgNo());
    llvm::SmallVector<llvm::ReturnInst*> returns;
    llvm::CloneFunctionInto(&copy, &original, copies_, llvm::CloneFunctionChangeType::DifferentModule,
                            returns, "", nullptr, nullptr, this);
    copy.setCallingConv(original.getCallingConv());
  }

  llvm::Module& destination_;
  Substitution substitution_;
  llvm::ValueToValueMapTy copies_;
  std::vector<std::pair<const llvm::GlobalObject*, llvm::GlobalObject*>> undefined_;
};

std::unique_ptr<llvm::Module> module_like(const llvm::Module& file) {
  auto module = std::make_unique<llvm::Module>("kernel", file.getContext());
  module->setTargetTriple(file.getTargetTriple());
  module->setDataLayout(file.getDataLayout());
  module->addModuleFlag(llvm::Module::Warning, "Debug Info Version", llvm::DEBUG_METADATA_VERSION);
  return module;
}

/// Code that calls Kiln's host API is the host's, and so is a program's own allocator.
std::vector<const llvm::GlobalObject*> offered_by(llvm::Module& file) {
  std::vector<llvm::StringRef> host_api;
  for (const llvm::Function& function : file)
    if (function.isDeclaration() &&
        (function.getName().starts_with("_ZN4kiln") || function.getName().starts_with("_ZNK4kiln")))
      host_api.push_back(function.getName());
  const FunctionSet host_only = direct_callers_of(file, host_api);

  std::vector<const llvm::GlobalObject*> offered;
  for (llvm::GlobalObject& object : file.global_objects()) {
    const llvm::StringRef name = object.getName();
    const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&object);
    auto* function = llvm::dyn_cast<llvm::Function>(&object);
    const bool suits_kernels = variable ? variable->isConstant()
                                        : function && !host_only.contains(function) && name != "main" &&
                                              !is_allocation_operator(name);
    if (suits_kernels && !object.isDeclaration() && (object.hasExternalLinkage() || object.hasWeakLinkage()))
      offered.push_back(&object);
  }
  return offered;
}

} // namespace

std::unique_ptr<llvm::Module> extract_kernel(const llvm::Function& entry, Substitution substitution) {
  std::unique_ptr<llvm::Module> module = module_like(*entry.getParent());
  Extractor extractor(*module, substitution);
  llvm::GlobalObject* copy = extractor.declare(entry);
  extractor.define_all();
  copy->setName(entry_symbol);
  copy->setLinkage(llvm::GlobalValue::ExternalLinkage);
  return module;
}

std::unique_ptr<llvm::Module> extract_library(llvm::Module& file) {
  const std::vector<const llvm::GlobalObject*> offered = offered_by(file);
  if (offered.empty())
    return nullptr;
  std::unique_ptr<llvm::Module> module = module_like(file);
  Extractor extractor(*module, {});
  for (const llvm::GlobalObject* object : offered)
    extractor.declare(*object);
  extractor.define_all();
  for (const llvm::GlobalObject* object : offered)
    extractor.declare(*object)->setLinkage(llvm::GlobalValue::WeakAnyLinkage);
  return module;
}

} // namespace kiln::compiler

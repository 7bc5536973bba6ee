// Copies on demand, so that a kernel costs time in proportion to its own size and not its file's.
#include "frontend/extract.hpp"

#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include <vector>

namespace kiln::compiler {
namespace {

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
          destination_, variable->getValueType(), variable->isConstant(), llvm::GlobalValue::ExternalLinkage,
          nullptr, variable->getName(), nullptr, variable->getThreadLocalMode());
      variable_copy->setAlignment(variable->getAlign());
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

} // namespace

std::unique_ptr<llvm::Module> extract_kernel(const llvm::Function& entry, Substitution substitution) {
  auto module = std::make_unique<llvm::Module>("kernel", entry.getContext());
  module->setTargetTriple(entry.getParent()->getTargetTriple());
  module->setDataLayout(entry.getParent()->getDataLayout());
  module->addModuleFlag(llvm::Module::Warning, "Debug Info Version", llvm::DEBUG_METADATA_VERSION);

  Extractor extractor(*module, substitution);
  llvm::GlobalObject* copy = extractor.declare(entry);
  extractor.define_all();
  copy->setName(entry_symbol);
  copy->setLinkage(llvm::GlobalValue::ExternalLinkage);
  return module;
}

} // namespace kiln::compiler

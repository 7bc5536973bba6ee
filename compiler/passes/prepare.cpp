#include "passes/ir_utilities.hpp"
#include "passes/passes.hpp"
#include "passes/primitives.hpp"
#include "passes/run_passes.hpp"

#include <llvm/IR/AttributeMask.h>
#include <llvm/IR/Operator.h>
#include <llvm/Transforms/Utils/Local.h>

namespace kiln::compiler {
namespace {

/// Nothing unwinds in a kernel, so clean-ups and handlers are dead code.
void remove_unwinding(llvm::Function& function) {
  for (llvm::InvokeInst* invoke : instructions_of<llvm::InvokeInst>(function))
    llvm::changeToCall(invoke);
  if (function.hasPersonalityFn()) {
    llvm::removeUnreachableBlocks(function);
    function.setPersonalityFn(nullptr);
  }
  function.setDoesNotThrow();
  function.setUWTableKind(llvm::UWTableKind::None);
}

/// The string attributes are all settings of the host's processor and code generator.
void remove_host_attributes(llvm::Function& function) {
  llvm::AttributeMask host;
  for (const llvm::Attribute attribute : function.getAttributes().getFnAttrs())
    if (attribute.isStringAttribute())
      host.addAttribute(attribute.getKindAsString());
  function.removeFnAttrs(host);
}

void describe_primitives(llvm::Module& module) {
  const auto make_pure = [&](llvm::StringRef name) {
    if (llvm::Function* function = module.getFunction(name)) {
      function->setDoesNotAccessMemory();
      function->setWillReturn();
    }
  };
  llvm::for_each(primitive::queries, make_pure);
  make_pure(primitive::scoped);
  // Merged calls would have no line to report.
  for (const llvm::StringRef name : primitive::failures)
    if (llvm::Function* function = module.getFunction(name))
      function->addFnAttr(llvm::Attribute::NoMerge);
}

void inline_always(llvm::Function& function) {
  function.removeFnAttr(llvm::Attribute::OptimizeNone);
  function.removeFnAttr(llvm::Attribute::NoInline);
  function.addFnAttr(llvm::Attribute::AlwaysInline);
  for (llvm::CallInst* call : calls_to(&function))
    call->removeFnAttr(llvm::Attribute::NoInline);
}

void protect_barriers(llvm::Module& module) {
  if (llvm::Function* barrier = module.getFunction(primitive::barrier))
    barrier->setConvergent();
  for (llvm::Function* function : functions_reaching(module, primitive::barrier)) {
    function->setConvergent();
    inline_always(*function);
    // Other threads write through the same pointer, which __restrict__ lets LLVM overlook at a barrier.
    for (llvm::Argument& argument : function->args())
      argument.removeAttr(llvm::Attribute::NoAlias);
  }
}

/// Type information only serves `dynamic_cast` and `catch`, but every vtable points to some.
void define_type_info_vtables(llvm::Module& module) {
  for (llvm::GlobalVariable& global : module.globals())
    if (global.isDeclaration() && global.getName().starts_with("_ZTVN10__cxxabiv1")) {
      global.setInitializer(llvm::Constant::getNullValue(global.getValueType()));
      global.setConstant(true);
      global.setLinkage(llvm::GlobalValue::InternalLinkage);
    }
}

void apply_options(Unit& unit) {
  if (!unit.options.bounds_checks)
    for (llvm::CallInst* call : calls_to(unit.module, primitive::index_error))
      call->eraseFromParent();
  if (unit.options.fast_math)
    for (llvm::Instruction* instruction : instructions_of<llvm::Instruction>(unit.module))
      if (llvm::isa<llvm::FPMathOperator>(instruction))
        instruction->setFast(true);
  if (unit.options.always_inline)
    for (llvm::Function& function : unit.module)
      if (!function.isDeclaration())
        inline_always(function);
}

} // namespace

void prepare(Unit& unit) {
  for (llvm::Function& function : unit.module) {
    remove_unwinding(function);
    remove_host_attributes(function);
  }
  describe_primitives(unit.module);
  protect_barriers(unit.module);
  define_type_info_vtables(unit.module);
  apply_options(unit);
  // Not only for speed: clean-up code may be the only user of a host variable.
  run_passes(unit.module, "globaldce");
}

} // namespace kiln::compiler

#include "passes/ir_utilities.hpp"
#include "passes/passes.hpp"
#include "passes/primitives.hpp"
#include "passes/run_passes.hpp"

#include <llvm/IR/AttributeMask.h>
#include <llvm/IR/Operator.h>

namespace kiln::compiler {
namespace {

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
  for (const llvm::StringRef name : {primitive::target_is, primitive::limit, primitive::tuned})
    make_pure(name);
  // Merged calls would have no line to report, and no constant operands.
  for (const llvm::StringRef name :
       {primitive::fail, primitive::index_error, primitive::global, primitive::mailbox, primitive::target_is,
        primitive::limit, primitive::tuned, primitive::native})
    if (llvm::Function* function = module.getFunction(name))
      function->addFnAttr(llvm::Attribute::NoMerge);
}

void protect_collectives(Unit& unit) {
  std::vector<llvm::StringRef> names(primitive::collectives.begin(), primitive::collectives.end());
  names.push_back(primitive::native);
  for (const llvm::StringRef name : names)
    if (llvm::Function* collective = unit.module.getFunction(name))
      collective->setConvergent();
  for (llvm::Function* function : functions_reaching(unit.module, names)) {
    if (function == unit.thread)
      continue;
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
  if (!unit.flags.fuses || unit.flags.approximates)
    for (llvm::Instruction* instruction : instructions_of<llvm::Instruction>(unit.module))
      if (llvm::isa<llvm::FPMathOperator>(instruction)) {
        instruction->setHasAllowContract(instruction->hasAllowContract() && unit.flags.fuses);
        if (unit.flags.approximates && unit.target.isa == Isa::ptx && instruction->getType()->isFloatTy())
          instruction->setHasApproxFunc(true);
      }
  // SPIR-V then has one function, and any other is recursive or called through a pointer.
  if (unit.options.always_inline || unit.target.isa == Isa::spirv)
    for (llvm::Function& function : unit.module)
      if (!function.isDeclaration() && &function != unit.thread)
        inline_always(function);
}

} // namespace

void prepare(Unit& unit) {
  for (llvm::Function& function : unit.module) {
    remove_host_attributes(function);
    // A failure quotes only constants, and LLVM does not inline on the way to `unreachable`.
    if (function.doesNotReturn() && !function.isDeclaration())
      inline_always(function);
  }
  describe_primitives(unit.module);
  protect_collectives(unit);
  define_type_info_vtables(unit.module);
  apply_options(unit);

  run_passes(unit.module, "globaldce");
}

} // namespace kiln::compiler

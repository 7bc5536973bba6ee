#include "passes/ir_utilities.hpp"
#include "passes/passes.hpp"
#include "passes/primitives.hpp"

#include <kiln/error.hpp>

#include <fmt/core.h>

namespace kiln::compiler {

void detach_from_runtime(Unit& unit) {
  const KernelInfo& info = unit.info;
  const std::initializer_list<std::pair<bool, const char*>> refusals{
      {unit.target.isa == Isa::host, "be for the CPU, whose functions any compiler can make"},
      {unit.target.isa == Isa::spirv, "be for OpenCL"},
      {info.arguments.functor.size != 0, "have captures or data members"},
      {abi::is_spilled(info.arguments.size), "take that many bytes of arguments"},
      {!info.globals.empty() || info.services != Services{},
       "use a kiln::Global, printf, the heap or a hostcall"},
      {info.static_shared_bytes != 0 || !calls_to(unit.module, primitive::dynamic_shared).empty(),
       "have shared memory of its own"}};
  for (const auto& [applies, what] : refusals)
    if (applies)
      throw CompileError(fmt::format("cannot compile {}: a device function cannot {}", info.name, what));

  for (const llvm::StringRef name : primitive::failures)
    for (llvm::CallInst* call : calls_to(unit.module, name)) {
      llvm::IRBuilder<>(call).CreateIntrinsic(llvm::Intrinsic::trap, {});
      call->eraseFromParent();
    }
}

} // namespace kiln::compiler

#include "passes/ir_utilities.hpp"
#include "passes/passes.hpp"
#include "passes/primitives.hpp"

#include <kiln/error.hpp>

#include <fmt/core.h>

#include <map>

#include "frontend/extract.hpp"

#include <llvm/Analysis/ValueTracking.h>

namespace kiln::compiler {

namespace {

/// Lets a load from `__constant__` memory leave a loop that stores.
void mark_read_only_loads(llvm::Module& module) {
  for (llvm::LoadInst* load : instructions_of<llvm::LoadInst>(module))
    if (const auto* global =
            llvm::dyn_cast<llvm::CallInst>(llvm::getUnderlyingObject(load->getPointerOperand()));
        global && load->isSimple() && global->hasFnAttr(read_only_attribute))
      load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(module.getContext(), {}));
}

} // namespace

void place_resources(Unit& unit) {
  if (!unit.info.globals.empty())
    mark_read_only_loads(unit.module);
  KernelInfo& info = unit.info;
  info.resources_offset = llvm::alignTo(info.arguments.size, sizeof(void*));
  const auto place = [&](const std::vector<llvm::CallInst*>& calls) {
    if (calls.empty())
      return false;
    const std::uint32_t offset = llvm::alignTo(info.arguments.size, sizeof(void*));
    info.arguments.size = offset + sizeof(void*);
    for (llvm::CallInst* call : calls) {
      llvm::IRBuilder<> builder(call);
      replace_and_erase(*call,
                        call_named(builder, primitive::resource, call->getType(), builder.getInt64(offset)));
    }
    return true;
  };

  std::map<std::uint64_t, std::vector<llvm::CallInst*>> uses;
  for (llvm::CallInst* call : calls_to(unit.module, primitive::global))
    uses[llvm::cast<llvm::ConstantInt>(call->getArgOperand(0))->getZExtValue()].push_back(call);
  std::vector<DeviceGlobal> all = std::exchange(info.globals, {});
  for (const auto& [number, calls] : uses) {
    info.globals.push_back(std::move(all[number]));
    place(calls);
  }
  if (info.globals.size() > abi::max_globals)
    throw CompileError(fmt::format("{} uses {} globals, and the limit is {}", info.name, info.globals.size(),
                                   abi::max_globals));
  info.services.heap = place(calls_to(unit.module, primitive::heap));
  const std::vector<llvm::CallInst*> mail = calls_to(unit.module, primitive::mailbox);
  for (const llvm::CallInst* call : mail)
    (llvm::cast<llvm::ConstantInt>(call->getArgOperand(0))->isOne() ? info.services.printf
                                                                    : info.services.hostcall) = true;
  place(mail);
}

} // namespace kiln::compiler

// HIP gives a kernel with a dynamic stack 1 KiB. The call that raises that is missing from early versions,
// and some cut any size to 16 KiB. So a kernel states its whole need as fixed, which `guard_recursion`
// enforces.
#include "targets/gcn_stack.hpp"

#include "passes/or_throw.hpp"
#include "targets/machine.hpp"

#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Support/AMDHSAKernelDescriptor.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace kiln::compiler {
namespace {

/// Only an option of LLVM's can ask for this.
void assume_stack(std::uint64_t bytes) {
  constexpr llvm::StringRef name = "amdgpu-assume-external-call-stack-size";
  llvm::cl::getRegisteredOptions().lookup(name)->addOccurrence(0, name, std::to_string(bytes));
}

/// Only the code generator knows what each function spills.
std::uint64_t sum_of_frames(const llvm::Module& module, llvm::TargetMachine& machine) {
  const std::string assembly =
      generate_code(*llvm::CloneModule(module), machine, llvm::CodeGenFileType::AssemblyFile);
  std::uint64_t sum = 0;
  for (llvm::StringRef rest = assembly; !rest.empty();) {
    rest = rest.split(".private_seg_size, ").second;
    if (std::uint64_t bytes = 0; !rest.consumeInteger(10, bytes))
      sum += bytes;
  }
  return sum;
}

} // namespace

void reserve_gcn_stack(const Unit& unit, llvm::TargetMachine& machine) {
  assume_stack(0);
  if (unit.info.stack_bytes != 0)
    assume_stack(unit.info.stack_bytes + sum_of_frames(unit.module, machine));
}

void declare_gcn_stack_fixed(std::string& code_object, const std::string& symbol) {
  // A key and `true`, in MessagePack.
  constexpr std::string_view flag = ".uses_dynamic_stack\xC3";
  const std::size_t place = code_object.find(flag);
  if (place == std::string::npos)
    return;
  code_object[place + flag.size() - 1] = '\xC2';

  const auto file = or_throw(llvm::object::ELF64LEObjectFile::create({code_object, symbol}));
  for (const llvm::object::ELFSymbolRef descriptor : file.symbols())
    if (or_throw(descriptor.getName()) == symbol + ".kd") {
      const std::uint8_t* start = or_throw(file.getELFFile().toMappedAddr(or_throw(descriptor.getAddress())));
      auto* properties = const_cast<std::uint8_t*>(start) + llvm::amdhsa::KERNEL_CODE_PROPERTIES_OFFSET;
      llvm::support::endian::write16le(properties,
                                       llvm::support::endian::read16le(properties) &
                                           ~llvm::amdhsa::KERNEL_CODE_PROPERTY_USES_DYNAMIC_STACK);
    }
}

} // namespace kiln::compiler

#include "targets/disassemble.hpp"

#include "passes/or_throw.hpp"
#include "targets/gcn_resources.hpp"
#include "targets/machine.hpp"

#include <fmt/core.h>
#include <llvm-c/Disassembler.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Support/TargetSelect.h>

namespace kiln::compiler {

std::string disassemble(std::string_view image) {
  initialize_llvm_targets();
  LLVMInitializeAMDGPUDisassembler();
  LLVMInitializeX86Disassembler();
  const auto file = or_throw(llvm::object::ELF64LEObjectFile::create({image, "image"}));
  const llvm::MCSubtargetInfo* chip = is_code_object(image) ? &gcn_chip(read_gcn_kernel(image)) : nullptr;
  const std::unique_ptr<void, void (*)(void*)> disassembler(
      LLVMCreateDisasmCPUFeatures(chip ? gcn_triple : "x86_64", chip ? chip->getCPU().str().c_str() : "",
                                  chip ? chip->getFeatureString().str().c_str() : "", nullptr, 0, nullptr,
                                  nullptr),
      LLVMDisasmDispose);
  if (!disassembler)
    throw CompileError("LLVM cannot disassemble for that processor");

  std::string text;
  for (const llvm::object::ELFSymbolRef symbol : file.symbols()) {
    const llvm::object::section_iterator section = or_throw(symbol.getSection());
    if (symbol.getELFType() != llvm::ELF::STT_FUNC || section == file.section_end())
      continue;
    text += fmt::format("{}:\n", or_throw(symbol.getName()).str());
    std::uint64_t address = or_throw(symbol.getAddress());
    for (llvm::StringRef code =
             or_throw(section->getContents()).substr(address - section->getAddress(), symbol.getSize());
         !code.empty();) {
      std::array<char, 256> line{};
      const std::size_t bytes =
          LLVMDisasmInstruction(disassembler.get(), const_cast<std::uint8_t*>(code.bytes_begin()),
                                code.size(), address, line.data(), line.size());
      text += fmt::format("{:8x}{}\n", address, bytes == 0 ? "\t(unknown)" : line.data());
      const std::size_t step = std::max<std::size_t>(bytes, chip ? 4 : 1);
      code = code.substr(step);
      address += step;
    }
  }
  return text;
}

} // namespace kiln::compiler

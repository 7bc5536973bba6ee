#include "targets/gcn_resources.hpp"

#include "passes/or_throw.hpp"
#include "targets/machine.hpp"

#include <job/target.hpp>

#include <llvm/BinaryFormat/MsgPackDocument.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/Object/ELF.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/TargetParser.h>

namespace kiln::compiler {
namespace {

constexpr unsigned simds = 4;

/// What one SIMD has to share among its waves.
struct RegisterFile {
  unsigned registers;
  unsigned granule;
  unsigned waves;
};

bool is_rdna(const llvm::MCSubtargetInfo& chip) {
  return llvm::AMDGPU::getIsaVersion(chip.getCPU()).Major >= 10;
}

RegisterFile register_file(const llvm::MCSubtargetInfo& chip, unsigned wave) {
  if (!is_rdna(chip))
    return chip.checkFeatures("+gfx90a-insts") ? RegisterFile{512, 8, 8} : RegisterFile{256, 4, 10};
  const unsigned halves = wave == 32 ? 2 : 1;
  if (chip.checkFeatures("+allocate1_5xvgprs"))
    return {768 * halves, 12 * halves, 16};
  return chip.checkFeatures("+gfx10-3-insts") ? RegisterFile{512 * halves, 8 * halves, 16}
                                              : RegisterFile{512 * halves, 4 * halves, 20};
}

/// LLVM's own calculation is private to its back end.
double occupancy(const Resources& used, unsigned wave, unsigned block, const llvm::MCSubtargetInfo& chip) {
  const RegisterFile file = register_file(chip, wave);
  std::uint64_t waves = std::min<std::uint64_t>(
      file.waves, file.registers / llvm::alignTo(std::max(used.registers, 1U), file.granule));
  constexpr unsigned scalar_registers = 800;
  if (!is_rdna(chip))
    waves = std::min<std::uint64_t>(waves, scalar_registers / std::max(used.scalar_registers, 1U));
  // RDNA pairs its compute units, with two SIMDs and one block's memory in each.
  if (used.shared_bytes != 0) {
    const std::uint64_t blocks = gcn_shared_bytes(chip) * (is_rdna(chip) ? 2 : 1) / used.shared_bytes;
    waves = std::min(waves, llvm::divideCeil(blocks * llvm::divideCeil(block, wave), simds));
  }
  return static_cast<double>(waves) / file.waves;
}

llvm::StringRef metadata_note(std::string_view code_object) {
  const auto file = or_throw(llvm::object::ELF64LEFile::create(code_object));
  llvm::StringRef found;
  for (const auto sections = or_throw(file.sections()); const auto& section : sections)
    if (section.sh_type == llvm::ELF::SHT_NOTE) {
      llvm::Error error = llvm::Error::success();
      for (const auto& note : file.notes(section, error))
        if (note.getType() == llvm::ELF::NT_AMDGPU_METADATA)
          found = note.getDescAsStringRef(section.sh_addralign);
      llvm::consumeError(std::move(error));
    }
  return found;
}

} // namespace

std::uint32_t gcn_shared_bytes(const llvm::MCSubtargetInfo& chip) {
  for (const std::uint32_t bytes : {327680, 163840, 65536})
    if (chip.checkFeatures("+addressablelocalmemorysize" + std::to_string(bytes)))
      return bytes;
  return 32768;
}

bool is_code_object(std::string_view bytes) {
  llvm::ELF::Elf64_Ehdr header{};
  bytes.copy(reinterpret_cast<char*>(&header), sizeof header);
  return header.checkMagic() && header.e_machine == llvm::ELF::EM_AMDGPU;
}

GcnKernel read_gcn_kernel(std::string_view code_object) {
  using llvm::msgpack::DocNode;
  llvm::msgpack::Document document;
  if (!document.readFromBlob(metadata_note(code_object), false))
    throw CompileError("the code object has no kernel");
  llvm::msgpack::MapDocNode root = document.getRoot().getMap(true);
  llvm::msgpack::MapDocNode kernel = root["amdhsa.kernels"].getArray(true)[0].getMap(true);
  const auto number = [&](llvm::StringRef key) {
    return kernel[key].getKind() == llvm::msgpack::Type::UInt
               ? static_cast<std::uint32_t>(kernel[key].getUInt())
               : 0;
  };
  const auto text = [](const DocNode& node) { return node.isString() ? node.getString() : ""; };
  GcnKernel found{.symbol = text(kernel[".name"]).str(),
                  .target = text(root["amdhsa.target"]).split("--").second.str(),
                  .wave_size = number(".wavefront_size") == 32 ? 32U : 64U,
                  .resources = {.registers = number(".vgpr_count"),
                                .scalar_registers = number(".sgpr_count"),
                                .shared_bytes = number(".group_segment_fixed_size"),
                                .scratch_bytes = number(".private_segment_fixed_size")}};
  found.resources.occupancy =
      occupancy(found.resources, found.wave_size, number(".max_flat_workgroup_size"), gcn_chip(found));
  return found;
}

const llvm::MCSubtargetInfo& gcn_chip(const GcnKernel& kernel) {
  return *target_machine(gcn_triple, Target::parse(kernel.target).processor,
                         "+wavefrontsize" + std::to_string(kernel.wave_size))
              .getMCSubtargetInfo();
}

} // namespace kiln::compiler

#include "passes/argument_loads.hpp"

#include <job/abi.hpp>

#include <llvm/Analysis/ValueTracking.h>

#include <utility>

namespace kiln::compiler {
namespace {

constexpr std::uint32_t header_bytes = sizeof(abi::LaunchHeader);

std::optional<std::uint32_t> offset_in(const llvm::Value* value, const KernelInfo& info, bool is_spilled) {
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(value);
  if (!load || load->getFunction()->getName() != info.symbol)
    return std::nullopt;
  std::int64_t offset = 0;
  const llvm::Value* base =
      llvm::GetPointerBaseWithConstantOffset(load->getPointerOperand(), offset, load->getDataLayout());
  if (offset < 0)
    return std::nullopt;
  if (base == load->getFunction()->getArg(0))
    return is_spilled && std::cmp_greater_equal(offset, header_bytes) ? std::nullopt
                                                                      : std::optional<std::uint32_t>(offset);
  return is_spilled && offset_in(base, info, false) == header_bytes
             ? std::optional<std::uint32_t>(header_bytes + offset)
             : std::nullopt;
}

} // namespace

std::optional<std::uint32_t> parameter_offset(const llvm::Value* value, const KernelInfo& info) {
  return offset_in(value, info, abi::is_spilled(info.arguments.size));
}

std::optional<std::uint32_t> argument_offset(const llvm::Value* value, const KernelInfo& info) {
  const std::optional<std::uint32_t> offset = parameter_offset(value, info);
  return offset && *offset >= header_bytes ? std::optional(*offset - header_bytes) : std::nullopt;
}

std::vector<std::uint32_t> origins_of(const llvm::Value* address, const KernelInfo& info) {
  llvm::SmallVector<const llvm::Value*> objects;
  llvm::getUnderlyingObjects(address, objects, nullptr, 0);
  std::vector<std::uint32_t> offsets;
  for (const llvm::Value* object : objects) {
    const std::optional<std::uint32_t> offset = argument_offset(object, info);
    if (!offset)
      return {};
    offsets.push_back(*offset);
  }
  return offsets;
}

} // namespace kiln::compiler

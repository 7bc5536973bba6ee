#include "specialize/apply_facts.hpp"

#include "passes/argument_loads.hpp"
#include "passes/ir_utilities.hpp"

#include <job/abi.hpp>

#include <llvm/IR/MDBuilder.h>

#include <bit>
#include <map>

namespace kiln::compiler {
namespace {

/// What is known of each byte of the kernel's parameter.
class KnownParameter {
public:
  explicit KnownParameter(const Facts& facts) {
    for (KnownBits value : facts.values) {
      value.offset += sizeof(abi::LaunchHeader);
      add(value);
    }
    for (const unsigned dimension : llvm::seq(facts.launch ? 3U : 0U))
      add_shape(facts.launch.value_or(LaunchFacts{}), dimension);
  }

  void apply(llvm::LoadInst& load, std::uint32_t offset) const {
    llvm::Type* type = load.getType();
    const unsigned bytes = load.getDataLayout().getTypeStoreSize(type);
    llvm::APInt mask(8 * bytes, 0);
    llvm::APInt bits(8 * bytes, 0);
    for (auto byte = bytes_.lower_bound(offset); byte != bytes_.end() && byte->first < offset + bytes;
         ++byte) {
      mask.insertBits(byte->second.mask, 8 * (byte->first - offset), 8);
      bits.insertBits(byte->second.bits, 8 * (byte->first - offset), 8);
    }
    llvm::IRBuilder<> builder(load.getNextNode());
    if (mask.isZero())
      return;
    if (type->isPointerTy()) {
      load.setMetadata(
          llvm::LLVMContext::MD_align,
          llvm::MDNode::get(load.getContext(), llvm::ConstantAsMetadata::get(builder.getInt64(
                                                   1U << std::min((mask & ~bits).countr_one(), 8U)))));
    } else if (mask.isAllOnes() && type->getPrimitiveSizeInBits() == mask.getBitWidth()) {
      replace_and_erase(load, builder.CreateBitCast(builder.getInt(bits), type));
    } else if (type->isIntegerTy(8 * bytes)) {
      llvm::Value* rest = builder.CreateAnd(&load, builder.getInt(~mask));
      load.replaceUsesWithIf(builder.CreateOr(rest, builder.getInt(bits)),
                             [&](const llvm::Use& use) { return use.getUser() != rest; });
    }
  }

private:
  struct Byte {
    std::uint8_t mask;
    std::uint8_t bits;
  };

  void add(const KnownBits& value) {
    for (const unsigned byte : llvm::seq(std::min(value.size, 8U)))
      bytes_[value.offset + byte] = {.mask = static_cast<std::uint8_t>(value.mask >> (8 * byte)),
                                     .bits = static_cast<std::uint8_t>(value.bits >> (8 * byte))};
  }

  void add_shape(const LaunchFacts& launch, unsigned dimension) {
    const auto set = [&](std::uint32_t array, std::uint32_t size, std::uint64_t value) {
      add({.offset = array + (dimension * size),
           .size = size,
           .mask = KnownBits::whole(size),
           .bits = value});
    };
    set(offsetof(abi::LaunchHeader, origin), sizeof(std::uint64_t), 0);
    const std::uint32_t threads = launch.threads[dimension];
    const std::uint32_t block = launch.block[dimension];
    if (threads != 0)
      set(offsetof(abi::LaunchHeader, count), sizeof threads, threads);
    if (block != 0)
      set(offsetof(abi::LaunchHeader, block_size), sizeof block, block);
    if (threads != 0 && block != 0)
      set(offsetof(abi::LaunchHeader, grid_size), sizeof block, llvm::divideCeil(threads, block));
  }

  std::map<std::uint32_t, Byte> bytes_;
};

/// Each separate pointer has a scope, and all the others share one. The facts go on loads and stores, since
/// `noalias` on a pointer would let LLVM move its accesses across a barrier.
void mark_access(llvm::Instruction& access, const Unit& unit, const std::vector<std::uint32_t>& separate) {
  const std::vector<std::uint32_t> origins = origins_of(llvm::getLoadStorePointerOperand(&access), unit.info);
  const auto are_all_in = [&](const std::vector<std::uint32_t>& pointers) {
    return llvm::all_of(origins, [&](std::uint32_t offset) { return llvm::is_contained(pointers, offset); });
  };
  if (origins.empty() || !are_all_in(unit.info.followed_pointers))
    return;
  llvm::MDBuilder metadata(access.getContext());
  llvm::MDNode* domain = metadata.createAliasScopeDomain("kiln.arguments");
  llvm::SmallSetVector<llvm::Metadata*, 2> own;
  llvm::SmallSetVector<llvm::Metadata*, 8> others;
  const auto scope_of = [&](std::uint32_t offset) {
    return metadata.createAliasScope(llvm::is_contained(separate, offset) ? std::to_string(offset) : "rest",
                                     domain);
  };
  for (const std::uint32_t offset : origins)
    own.insert(scope_of(offset));
  for (const std::uint32_t offset : unit.info.followed_pointers)
    if (!own.contains(scope_of(offset)))
      others.insert(scope_of(offset));
  access.setMetadata(llvm::LLVMContext::MD_alias_scope,
                     llvm::MDNode::get(access.getContext(), own.getArrayRef()));
  access.setMetadata(llvm::LLVMContext::MD_noalias,
                     llvm::MDNode::get(access.getContext(), others.getArrayRef()));
  if (unit.is_plain && llvm::isa<llvm::LoadInst>(access) && are_all_in(separate) &&
      are_all_in(unit.info.read_only_pointers))
    access.setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(access.getContext(), {}));
}

} // namespace

void apply_facts(const Unit& unit, llvm::Function& kernel) {
  const KnownParameter known(unit.facts);
  for (llvm::LoadInst* load : instructions_of<llvm::LoadInst>(kernel))
    if (const std::optional<std::uint32_t> offset = parameter_offset(load, unit.info)) {
      load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(kernel.getContext(), {}));
      known.apply(*load, *offset);
    }
  if (!unit.facts.launch || unit.facts.launch->separate.empty())
    return;
  for (llvm::Instruction& instruction : llvm::instructions(kernel))
    if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction) && !instruction.isAtomic() &&
        !instruction.isVolatile())
      mark_access(instruction, unit, unit.facts.launch->separate);
}

} // namespace kiln::compiler

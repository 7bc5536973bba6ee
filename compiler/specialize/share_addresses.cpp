#include "specialize/share_addresses.hpp"

#include "specialize/linear_sum.hpp"

#include <llvm/IR/IRBuilder.h>

namespace kiln::compiler {

void share_addresses(llvm::Function& kernel) {
  for (llvm::BasicBlock& block : kernel) {
    std::map<LinearSum::Terms, std::pair<llvm::Value*, std::uint64_t>> earlier;
    for (llvm::Instruction& access : block) {
      llvm::Value* address = llvm::getLoadStorePointerOperand(&access);
      if (!address)
        continue;
      const LinearSum sum(address, kernel.getDataLayout());
      const auto [first, is_new] = earlier.try_emplace(sum.terms, address, sum.constant);
      llvm::IRBuilder<> builder(&access);
      if (!is_new && sum.terms.size() > 1)
        access.setOperand(
            llvm::isa<llvm::StoreInst>(access) ? 1 : 0,
            builder.CreatePtrAdd(first->second.first, builder.getInt64(sum.constant - first->second.second)));
    }
  }
}

} // namespace kiln::compiler

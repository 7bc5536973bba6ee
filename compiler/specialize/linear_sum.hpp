#pragma once

#include <llvm/IR/DataLayout.h>
#include <llvm/IR/Value.h>

#include <map>

namespace kiln::compiler {

/// An index or an address as a constant plus multiples of other values, all modulo 2^64. A narrower value
/// counts with its sign. Two with the same terms are a fixed distance apart, however LLVM has written them.
class LinearSum {
public:
  using Terms = std::map<llvm::Value*, std::uint64_t>;

  /// It relies on the flags that say where arithmetic does not wrap.
  LinearSum(llvm::Value* value, const llvm::DataLayout& layout) : layout_(layout) { add(value, 1, 0); }

  Terms terms;
  std::uint64_t constant = 0;

private:
  void add(llvm::Value* value, std::uint64_t factor, unsigned depth);
  bool split(llvm::Value* value, std::uint64_t factor, unsigned depth);

  const llvm::DataLayout& layout_;
};

} // namespace kiln::compiler

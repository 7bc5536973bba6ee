#pragma once

#include "jit/loaded_image.hpp"

#include <kiln/arg.hpp>

#include <algorithm>
#include <map>
#include <mutex>
#include <span>

namespace kiln::detail {

struct CompiledKernel;

/// The variants that a launch waits for: one for each value of a `kiln::constant`, and on AMD one for each
/// way that the atomics' memory is placed, which can change how they round.
class RequiredVariants {
public:
  explicit RequiredVariants(const CompiledKernel& general);

  [[nodiscard]] bool apply_to(std::span<const ArgumentView> arguments) const {
    return always_apply_ || std::ranges::any_of(arguments, [](const ArgumentView& argument) {
             return argument.type->is_constant;
           });
  }
  /// Null where the general kernel has to do.
  std::shared_ptr<const CompiledKernel> find(const std::byte* block, std::span<const ArgumentView> arguments,
                                             const MakeJob& make_job, bool may_load);
  [[nodiscard]] std::vector<std::shared_ptr<const CompiledKernel>> all() const;

private:
  struct Key {
    std::vector<std::uint32_t> device_memory;
    std::vector<KnownBits> values;

    auto operator<=>(const Key&) const = default;
  };
  struct Entry {
    std::shared_ptr<const CompiledKernel> kernel;
    std::uint64_t last_use = 0;
  };

  void read(const std::byte* block, std::span<const ArgumentView> arguments, Key& key) const;
  [[nodiscard]] std::shared_ptr<const CompiledKernel> make(const Key& key, const MakeJob& make_job) const;

  const CompiledKernel& general_;
  bool always_apply_;
  mutable std::mutex mutex_;
  std::map<Key, Entry> entries_;
  std::uint64_t uses_ = 0;
};

} // namespace kiln::detail

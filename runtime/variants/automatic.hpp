#pragma once

#include "jit/background.hpp"
#include "variants/history.hpp"

#include <kiln/kernel.hpp>

#include <atomic>
#include <mutex>

namespace kiln::detail {

struct CompiledKernel;

/// The variants that Kiln makes unasked. They compile in the background, and take over when they are ready.
class AutomaticVariants {
public:
  explicit AutomaticVariants(const CompiledKernel& general);

  /// The general kernel, unless there is a better. Once a kernel has settled, this takes no lock.
  const CompiledKernel& choose(const LaunchView& launch, const MakeJob& make_job, bool is_captured);
  /// Loads those that have been compiled, if that is safe now.
  void load_finished();
  void list(std::vector<Variant>& variants) const;

private:
  enum class State : std::uint8_t { pending, ready, useless };
  struct Slot {
    Pattern pattern;
    std::atomic<State> state = State::pending;
    std::optional<BackgroundCompile> compile;
    std::shared_ptr<const CompiledKernel> kernel;
  };
  static constexpr std::size_t most_slots = 8;

  // These need the lock.
  const CompiledKernel* recall(std::span<const std::uint64_t> words, const MakeJob& make_job);
  void observe(std::span<const std::uint64_t> words, const Geometry& geometry, const MakeJob& make_job);
  void add(std::unique_ptr<Slot> slot);
  void load_if_finished(Slot& slot);
  void install(Slot& slot, LoadedImage loaded);
  [[nodiscard]] Job job_for(const Pattern& pattern, const MakeJob& make_job) const;

  const CompiledKernel& general_;
  Probe probe_;
  std::array<std::unique_ptr<Slot>, most_slots> slots_;
  std::atomic<std::size_t> count_ = 0;
  mutable std::mutex mutex_;
  LaunchHistory history_;
  std::optional<std::vector<Pattern>> remembered_;
  /// Launches to let by before the device is asked again whether a module may load.
  unsigned patience_ = 0;
};

} // namespace kiln::detail

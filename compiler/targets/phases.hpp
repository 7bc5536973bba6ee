#pragma once

#include "passes/unit.hpp"

#include <llvm/IR/IRBuilder.h>

namespace kiln::compiler {

/// The frames start with arrays that have 32 bits for each thread. The last two exist only with wave
/// operations.
enum class PhaseArray : std::uint8_t {
  /// The phase that the thread runs next.
  next,
  /// What it gives to a wave operation.
  sent,
  /// A copy that holds still while the next phase runs, with zero for a thread that is not in that phase.
  seen
};
inline constexpr std::uint32_t phase_bytes = 4;

inline llvm::Value* phase_element(llvm::IRBuilder<>& builder, llvm::Value* frames, llvm::Value* lanes,
                                  PhaseArray array, llvm::Value* lane) {
  llvm::Value* start = builder.CreateNUWMul(lanes, builder.getInt64(static_cast<unsigned>(array)));
  return builder.CreateInBoundsGEP(builder.getInt32Ty(),
                                   builder.CreateInBoundsGEP(builder.getInt32Ty(), frames, start), lane);
}

/// No barrier leads to phase zero, so as a next phase it can mean failure. The block goes on with the lowest.
inline constexpr std::uint32_t failed_phase = 0;
inline constexpr std::uint32_t finished_phase = std::numeric_limits<std::int32_t>::max();

/// Where a thread keeps its variables from one phase to the next.
enum class Frames : bool { in_arrays, on_stack };

struct Phases {
  unsigned count = 1;
  /// Phases one to this follow wave operations. The lowest runs first, so a barrier waits for them all.
  unsigned last_of_waves = 0;
};

/// Splits `unit.thread` at its barriers and wave operations. The thread gains the parameters
/// (i32 phase, ptr next, ptr frames, i64 lanes, i64 lane). It runs `phase`, and unless that ends in a return,
/// stores the phase after it to `next`. Sets `unit.info.frame_bytes`.
/// A thread with no such operation stays as it is.
Phases split_into_phases(Unit& unit, Frames kept);

} // namespace kiln::compiler

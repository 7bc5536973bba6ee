#pragma once

#include "passes/unit.hpp"

namespace kiln::compiler {

/// The start of the frames holds the phase that each thread runs next, as 32 bits.
inline constexpr std::uint32_t phase_bytes = 4;

/// Splits `unit.thread` at its barriers and returns the number of phases. The thread gains the parameters
/// (i32 phase, ptr next, ptr frames, i64 lanes, i64 lane). It runs `phase`, and if that ends at a barrier,
/// stores the phase after it to `next`. Sets `unit.info.frame_bytes`.
unsigned split_into_phases(Unit& unit);

} // namespace kiln::compiler

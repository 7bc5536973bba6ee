// The passes that every target shares, in the order they run. Each has a file of its name.
#pragma once

#include "passes/unit.hpp"

#include <array>

namespace kiln::compiler {

/// Resolves calls into the host's runtime to the device code of `devicelibs/overlay`.
void link_overlay(Unit& unit);
/// Removes what belongs to the host's processor and to unwinding, and applies the options that edit IR.
void prepare(Unit& unit);
/// Finds uses of host variables, before optimisation can fold them into wrong constants.
void check_globals(Unit& unit);
/// Makes `unit.thread`, which takes the argument block.
void wrap_entry(Unit& unit);
/// Gives each call site of `kiln::shared` its own part of the block's memory.
void place_shared(Unit& unit);
/// Inlines and simplifies, in ways that suit every target.
void flatten(Unit& unit);
/// Throws `CompileError` with everything that a device cannot run.
void validate(Unit& unit);
/// LLVM's name for each `kiln::Scope`.
using ScopeNames = std::array<const char*, 3>;
void lower_atomic_scopes(Unit& unit, const ScopeNames& names);
/// Turns queries into reads of a `ThreadContext`, and failures into "record and return".
void lower_primitives(Unit& unit);
/// Sets the module's data layout, and keeps every field where the host has it.
void change_layout(Unit& unit, const llvm::DataLayout& layout);

} // namespace kiln::compiler

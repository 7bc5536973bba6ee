// The passes that every target shares, in the order they run. Each has a file of its name.
#pragma once

#include "passes/unit.hpp"

#include <array>

namespace kiln::compiler {

/// Makes each use of a `kiln::Global` in `file` a query of its address. `origin` is as in `DeviceGlobal`.
void bind_globals(Unit& unit, llvm::Module& file, std::uint32_t origin, bool is_from_source);
/// Turns each way of giving up, from `throw` to `abort`, into a failure, and removes unwinding.
void lower_exceptions(Unit& unit);
/// Makes `unit.thread`, which takes the argument block.
void wrap_entry(Unit& unit);
/// Gives each call site of `kiln::shared` its own part of the block's memory.
void place_shared(Unit& unit);
/// Resolves calls into the host's runtime to the device code of `devicelibs/overlay`.
void link_overlay(Unit& unit);
/// Leaves out host-only code, such as a stream, that only prepares the message of a failure.
void skip_error_messages(Unit& unit);
/// Removes what belongs to the host's processor, and applies the options that edit IR.
void prepare(Unit& unit);

/// Inlines and simplifies, in ways that suit every target. It runs the next six; those that return a
/// bool say whether they changed anything.
void flatten(Unit& unit);
bool resolve_target(Unit& unit);
/// Compiles in the limits and tuning values, and notes each.
bool resolve_constants(Unit& unit);
/// Makes real calls of `kiln::intrinsic` and `kiln::device_asm`.
bool lower_native(Unit& unit);
/// Restates the host's vector instructions and its empty assembly in plain IR.
void lower_host_simd(Unit& unit);
/// Makes a constant of each `static const` local whose initialiser has folded.
bool fold_statics(Unit& unit);
/// Evaluates libm on long double constants, and moves a long double that is only copied as an integer.
bool fold_long_double(Unit& unit);

/// Removes the copy of each argument that is only read.
void read_arguments_in_place(Unit& unit);
/// Throws `CompileError` with everything that a device cannot run.
void validate(Unit& unit);
/// For a target that runs a wave's lanes one after another: makes them meet at each volatile store to shared
/// memory.
void keep_waves_in_step(Unit& unit);
/// Makes recursion that is too deep a failure, and not a fault.
void guard_recursion(Unit& unit);
/// Adds the addresses of the globals, heap and mailbox that are still used to the argument block.
void place_resources(Unit& unit);

/// Notes which pointers in the arguments the kernel follows.
void trace_pointers(Unit& unit);
/// A device function has no launch behind it. This makes its failures traps, and refuses what else needs one.
void detach_from_runtime(Unit& unit);

/// LLVM's name for each `kiln::Scope`.
using ScopeNames = std::array<const char*, 3>;
void lower_atomic_scopes(Unit& unit, const ScopeNames& names);
/// Turns queries into reads of a `ThreadContext`, and failures into "record and return".
void lower_primitives(Unit& unit);
/// Sets the module's data layout, and keeps every field where the host has it.
void change_layout(Unit& unit, const llvm::DataLayout& layout);

} // namespace kiln::compiler

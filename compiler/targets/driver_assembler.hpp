// The driver's own assembler, run in the worker. In the application nothing could limit or cancel it, and it
// hangs there if it is used during exit.
#pragma once

#include <job/image.hpp>
#include <job/target.hpp>

namespace kiln::compiler {

/// Starts loading it on another thread, since its first use is slow.
void prepare_assembler(const DriverAssembler& assembler);

/// Gives an image of PTX its cubin, unless there is no such library. Throws `CompileError`.
void assemble(const DriverAssembler& assembler, Image& image);

/// For a moment with nothing else to do: has it set itself up for another image like the last.
void give_assembler_head_start();

} // namespace kiln::compiler

#pragma once

namespace kiln::compiler {

/// Makes every later Clang compile in this process embed the kernels that its source launches.
void enable_kernel_capture();

} // namespace kiln::compiler

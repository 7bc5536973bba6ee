#pragma once

#include "batch.hpp"
#include "compile.hpp"
#include "input.hpp"

namespace kiln::tool {

/// Each kernel that `request` asks for, once, and with no target yet.
std::vector<Job> jobs_for(const CompileRequest& request, const std::vector<Input>& inputs, Batch& batch);

} // namespace kiln::tool

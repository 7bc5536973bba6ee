#pragma once

#include <job/abi.hpp>
#include <job/image.hpp>
#include <kiln/error.hpp>

namespace kiln::detail {

/// All of a `Failure` but its kernel and thread.
Failure describe_failure(const FailureSite& site, const std::array<std::uint64_t, abi::failure_values>& bits);

} // namespace kiln::detail

// <cuda_fp16.h> and <hip/hip_fp16.h>.
#pragma once

#include <kiln/dialect/narrow_float.hpp>

using __half = kiln::dialect::Narrow<kiln::half>;
using __half2 = kiln::dialect::NarrowPair<kiln::half>;
using __half_raw = kiln::dialect::RawBits;
using half = __half;
using half2 = __half2;

KILN_NARROW_CONVERSIONS(half, __half, __half2)

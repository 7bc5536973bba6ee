// <cuda_bf16.h> and <hip/hip_bf16.h>.
#pragma once

#include <kiln/dialect/narrow_float.hpp>

using __nv_bfloat16 = kiln::dialect::Narrow<kiln::bfloat16>;
using __nv_bfloat162 = kiln::dialect::NarrowPair<kiln::bfloat16>;
using __nv_bfloat16_raw = kiln::dialect::RawBits;
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;
using __hip_bfloat16 = __nv_bfloat16;
using __hip_bfloat162 = __nv_bfloat162;

KILN_NARROW_CONVERSIONS(bfloat16, __nv_bfloat16, __nv_bfloat162)

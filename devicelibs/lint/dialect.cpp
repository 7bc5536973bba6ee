// Only run-time source includes the dialect, so this shows it to clang-tidy.
#include <kiln/dialect/bfloat16.hpp>
#include <kiln/dialect/constants.hpp>
#include <kiln/dialect/cuda.hpp>
#include <kiln/dialect/cuda_atomic.hpp>
#include <kiln/dialect/cuda_cmath.hpp>
#include <kiln/dialect/fp8.hpp>
#include <kiln/dialect/groups.hpp>
#include <kiln/dialect/half.hpp>
#include <kiln/dialect/runtime.hpp>

// CUDA and HIP, over Kiln's device library. It includes no system header: source that was written for NVRTC
// often defines their types itself.
#pragma once

#include <kiln/dialect/atomics.hpp>
#include <kiln/dialect/conversions.hpp>
#include <kiln/dialect/integers.hpp>
#include <kiln/dialect/language.hpp>
#include <kiln/dialect/math.hpp>
#include <kiln/dialect/textures.hpp>
#include <kiln/dialect/threads.hpp>
#include <kiln/dialect/vectors.hpp>
#include <kiln/dialect/warps.hpp>

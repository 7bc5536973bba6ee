// Parallel algorithms over any element type and functor. They are kernels like any other, so `kiln-c++` must
// compile the file that calls them. All but the reductions only queue their work.
#pragma once

#include <kiln/elementwise.hpp>
#include <kiln/reduce.hpp>
#include <kiln/scan.hpp>
#include <kiln/transpose.hpp>

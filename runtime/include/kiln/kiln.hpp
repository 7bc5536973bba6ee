// Kiln for the host and for kernels, but for <kiln/algorithm.hpp>, <kiln/async.hpp> and <kiln/dlpack.hpp>.
// <kiln/device.hpp> is the kernel side alone.
#pragma once

#include <kiln/array.hpp>
#include <kiln/autotune.hpp>
#include <kiln/bundle.hpp>
#include <kiln/context.hpp>
#include <kiln/copy.hpp>
#include <kiln/device.hpp>
#include <kiln/error.hpp>
#include <kiln/function.hpp>
#include <kiln/host_function.hpp>
#include <kiln/kernel.hpp>
#include <kiln/shape.hpp>
#include <kiln/source.hpp>
#include <kiln/stream.hpp>
#include <kiln/type_name.hpp>

cmake_minimum_required(VERSION 4.4)
project(kiln VERSION 0.1.0 DESCRIPTION "Compiles C++ kernels for GPUs at run time" LANGUAGES C CXX)

option(KILN_BUILD_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_C_STANDARD 23)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra $<$<BOOL:${PROJECT_IS_TOP_LEVEL}>:-Werror>)

# A project that builds Kiln as a part of itself may name no build type.
add_compile_options($<$<CONFIG:>:-O2>)
add_compile_definitions($<$<CONFIG:>:NDEBUG>)

# Clang warns when it does not unroll a loop that GCC's standard library asks it to.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)

# The build tree has the layout of an installation, and can be moved like one.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
find_package(cereal REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenCL REQUIRED)
find_package(TBB REQUIRED)
find_package(Threads REQUIRED)

# Parsing these is half of the time that a file takes, to compile and to lint.
add_library(kiln_common_headers INTERFACE)
target_precompile_headers(kiln_common_headers INTERFACE <algorithm> <chrono> <filesystem> <functional> <future> <map> <memory>
                          <ranges> <shared_mutex> <unordered_map> <variant> <fmt/format.h>)

include(tools/cmake/KilnAddKernels.cmake)
include(tools/cmake/KilnPrefix.cmake)
include(tools/cmake/StandardLibrary.cmake)

add_subdirectory(devicelibs)
add_subdirectory(compiler)
add_subdirectory(runtime)
add_subdirectory(tools/kiln)
include(tools/cmake/Install.cmake)

if(KILN_BUILD_TESTS)
  enable_testing()
  include(tools/cmake/FindPeers.cmake)
  add_subdirectory(examples)
  add_subdirectory(tests)
  add_subdirectory(tools/bench)
endif()

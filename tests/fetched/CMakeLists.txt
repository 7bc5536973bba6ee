# A user's project that builds Kiln as a part of itself, and then the main example.
cmake_minimum_required(VERSION 4.4)
project(user CXX)

include(FetchContent)
FetchContent_Declare(kiln GIT_REPOSITORY ${KILN_URL} GIT_TAG ${KILN_COMMIT} EXCLUDE_FROM_ALL SYSTEM)
FetchContent_MakeAvailable(kiln)

add_executable(axpy)
kiln_add_kernels(axpy SOURCES ${kiln_SOURCE_DIR}/examples/axpy.cpp)
target_link_libraries(axpy PRIVATE kiln::kiln)

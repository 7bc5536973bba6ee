file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/kiln)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/kernels ${PROJECT_BINARY_DIR}/share/kiln/bench SYMBOLIC)

# The peers are NVIDIA's, so the benchmark alone needs the toolkit, and is left out without it.
set(cuda_roots ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda /opt/cuda)
find_path(KILN_CUDA_INCLUDE nvrtc.h HINTS ${cuda_roots} PATH_SUFFIXES include)
find_library(KILN_NVRTC nvrtc HINTS ${cuda_roots} PATH_SUFFIXES lib64 lib)
find_library(KILN_CUDA_DRIVER cuda HINTS ${cuda_roots} PATH_SUFFIXES lib64/stubs lib/stubs)
if(NOT KILN_CUDA_INCLUDE OR NOT KILN_NVRTC OR NOT KILN_CUDA_DRIVER)
  message(STATUS "No CUDA toolkit, so kiln-bench is not built")
  return()
endif()

add_executable(kiln-bench compile_time.cpp kernel_time.cpp main.cpp peers.cpp suite.cpp)
kiln_add_kernels(kiln-bench SOURCES launch_cost.cpp)
target_include_directories(kiln-bench SYSTEM PRIVATE ${KILN_CUDA_INCLUDE})
target_link_libraries(kiln-bench PRIVATE kiln::kiln fmt::fmt ${KILN_NVRTC} ${KILN_CUDA_DRIVER})
# CMake's own path would include the directory of the driver's stub.
cmake_path(GET KILN_NVRTC PARENT_PATH nvrtc_directory)
set_target_properties(kiln-bench PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/../lib;${nvrtc_directory}")

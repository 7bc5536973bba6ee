file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/kiln)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/kernels ${PROJECT_BINARY_DIR}/share/kiln/bench SYMBOLIC)

add_library(kiln_bench_suite STATIC suite.cpp)
target_link_libraries(kiln_bench_suite PUBLIC kiln::kiln kiln_process fmt::fmt)

# It opens hipRTC at run time, so that it can be measured against a later ROCm than Debian's.
add_executable(kiln-bench-amd amd.cpp)
target_compile_definitions(kiln-bench-amd PRIVATE __HIP_PLATFORM_AMD__)
target_link_libraries(kiln-bench-amd PRIVATE kiln_bench_suite ${CMAKE_DL_LIBS})

add_executable(kiln-bench-cpu cpu/build_cost.cpp cpu/kernels.cpp cpu/main.cpp cpu/opencl.cpp cpu/scaling.cpp)
target_include_directories(kiln-bench-cpu PRIVATE .)
target_link_libraries(kiln-bench-cpu PRIVATE kiln_bench_suite OpenCL::OpenCL ${CMAKE_DL_LIBS})

if(NOT KILN_CUDA_INCLUDE OR NOT KILN_NVRTC OR NOT KILN_CUDA_DRIVER)
  message(STATUS "No CUDA toolkit, so kiln-bench is not built")
  return()
endif()

add_executable(kiln-bench compile_time.cpp kernel_time.cpp main.cpp peers.cpp pool.cpp warm_start.cpp)
kiln_add_kernels(kiln-bench SOURCES algorithms.cpp launch_cost.cpp library_compile.cpp services.cpp)
target_include_directories(kiln-bench SYSTEM PRIVATE ${KILN_CUDA_INCLUDE})
target_compile_definitions(kiln-bench PRIVATE KILN_CUDA_INCLUDE="${KILN_CUDA_INCLUDE}")
target_link_libraries(kiln-bench PRIVATE kiln_bench_suite ${KILN_NVRTC} ${KILN_CUDA_DRIVER} ${CMAKE_DL_LIBS})
# CMake's own path would include the directory of the driver's stub.
cmake_path(GET KILN_NVRTC PARENT_PATH nvrtc_directory)
set_target_properties(kiln-bench PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/../lib;${nvrtc_directory}")

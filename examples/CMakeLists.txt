foreach(example axpy halo mandelbrot)
  add_executable(${example})
  kiln_add_kernels(${example} SOURCES ${example}.cpp)
  target_link_libraries(${example} PRIVATE kiln::kiln)
endforeach()

find_path(STB_INCLUDE_DIR stb_image_write.h PATH_SUFFIXES stb REQUIRED)
target_include_directories(mandelbrot SYSTEM PRIVATE ${STB_INCLUDE_DIR})
target_link_libraries(mandelbrot PRIVATE stb)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
target_link_libraries(halo PRIVATE MPI::MPI_CXX)

if(KILN_CUBLAS AND KILN_CUDA_INCLUDE)
  add_executable(cublas)
  kiln_add_kernels(cublas SOURCES cublas.cpp)
  target_include_directories(cublas SYSTEM PRIVATE ${KILN_CUDA_INCLUDE})
  target_link_libraries(cublas PRIVATE kiln::kiln ${KILN_CUBLAS})
endif()

add_test(NAME example.axpy COMMAND axpy ${CMAKE_CURRENT_SOURCE_DIR}/axpy.hpp)
add_test(NAME example.mandelbrot COMMAND mandelbrot)
set_tests_properties(example.axpy example.mandelbrot PROPERTIES ENVIRONMENT KILN_CACHE_MIB=0)

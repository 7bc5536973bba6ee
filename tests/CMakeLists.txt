find_package(Eigen3 REQUIRED)
find_package(glm REQUIRED)
find_package(GTest REQUIRED)
include(GoogleTest)

# The tests find their files from their own executable, so that they can be packed for another machine.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/kiln)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/examples ${PROJECT_BINARY_DIR}/share/kiln/examples SYMBOLIC)
foreach(folder programs stored)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/share/kiln/${folder} SYMBOLIC)
endforeach()

# The benchmarks use this too.
add_library(kiln_process STATIC support/process.cpp)
target_include_directories(kiln_process PUBLIC .)

add_library(kiln_test_support STATIC support/images.cpp support/main.cpp support/random_function.cpp support/random_kernel.cpp)
target_include_directories(kiln_test_support PUBLIC ../examples ../runtime/backends)
target_compile_definitions(kiln_test_support PUBLIC __HIP_PLATFORM_AMD__)
target_link_libraries(kiln_test_support PUBLIC kiln::kiln kiln_job kiln_process GTest::gmock ${CMAKE_DL_LIBS})

file(GLOB kernel_tests CONFIGURE_DEPENDS conformance/*.cpp runtime/*.cpp)
file(GLOB plain_tests CONFIGURE_DEPENDS cache/*.cpp codegen/*.cpp diagnostics/*.cpp interfaces/*.cpp tools/*.cpp vendors/*.cpp)
add_executable(kiln-tests ${plain_tests})
kiln_add_kernels(kiln-tests SOURCES ${kernel_tests})
target_link_libraries(kiln-tests PRIVATE kiln_test_support Eigen3::Eigen glm::glm nlohmann_json::nlohmann_json OpenCL::OpenCL)
target_precompile_headers(kiln-tests PRIVATE <filesystem> <ranges> <gmock/gmock.h>)
if(KILN_CUDA_INCLUDE)
  target_include_directories(kiln-tests SYSTEM PRIVATE ${KILN_CUDA_INCLUDE})
  target_compile_definitions(kiln-tests PRIVATE KILN_CUDA_DRIVER="${KILN_CUDA_DRIVER}")
endif()

add_subdirectory(helpers)
add_dependencies(kiln-tests answer assembler_double exits faults faulty_disk forks races read-with-comgr)

# A program of its own, since its HIP is not the real one.
add_library(hip_double SHARED hip/double.cpp)
target_compile_definitions(hip_double PRIVATE __HIP_PLATFORM_AMD__)
set_target_properties(hip_double PROPERTIES OUTPUT_NAME amdhip64 SOVERSION 7 LIBRARY_OUTPUT_DIRECTORY
                                            ${PROJECT_BINARY_DIR}/share/kiln/hip-double/lib)
add_dependencies(kiln-tests hip_double)
add_executable(kiln-hip-tests)
kiln_add_kernels(kiln-hip-tests SOURCES hip/back_end.cpp)
target_link_libraries(kiln-hip-tests PRIVATE kiln_test_support hip_double)

foreach(tests kiln-tests kiln-hip-tests)
  gtest_discover_tests(${tests} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES PROPERTIES TIMEOUT 600)
endforeach()

# The tests build these themselves. This puts them in compile_commands.json, for clang-tidy.
file(GLOB programs CONFIGURE_DEPENDS programs/*.cpp)
add_library(kiln_test_programs OBJECT EXCLUDE_FROM_ALL ${programs})
target_compile_definitions(kiln_test_programs PRIVATE __KILN__)
target_link_libraries(kiln_test_programs PRIVATE kiln::kiln)

# `tools/dev fuzz` builds this where everything is instrumented.
add_executable(kiln-fuzz EXCLUDE_FROM_ALL fuzz/parsers.cpp)
target_link_libraries(kiln-fuzz PRIVATE kiln_job)
target_link_options(kiln-fuzz PRIVATE -fsanitize=fuzzer)

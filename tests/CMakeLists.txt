find_package(Eigen3 REQUIRED)
find_package(glm REQUIRED)
find_package(GTest REQUIRED)
include(GoogleTest)

# The tests find their files from their own executable, so that they can be packed for another machine.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/kiln)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/examples ${PROJECT_BINARY_DIR}/share/kiln/examples SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/programs ${PROJECT_BINARY_DIR}/share/kiln/programs SYMBOLIC)

file(GLOB kernel_tests CONFIGURE_DEPENDS conformance/*.cpp runtime/*.cpp)
file(GLOB plain_tests CONFIGURE_DEPENDS codegen/*.cpp diagnostics/*.cpp support/*.cpp tools/*.cpp)
add_executable(kiln-tests ${plain_tests})
kiln_add_kernels(kiln-tests SOURCES ${kernel_tests})
target_include_directories(kiln-tests PRIVATE . ../examples)
target_link_libraries(kiln-tests PRIVATE kiln::kiln Eigen3::Eigen glm::glm GTest::gmock GTest::gtest_main)
gtest_discover_tests(kiln-tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES PROPERTIES TIMEOUT 300)

# The tests build these themselves. This puts them in compile_commands.json, for clang-tidy.
file(GLOB programs CONFIGURE_DEPENDS programs/*.cpp)
add_library(kiln_test_programs OBJECT EXCLUDE_FROM_ALL ${programs})
target_compile_definitions(kiln_test_programs PRIVATE __KILN__)
target_link_libraries(kiln_test_programs PRIVATE kiln::kiln)

add_library(kiln_device_headers INTERFACE)
target_include_directories(kiln_device_headers INTERFACE include)

# The memory that the overlay shares with the runtime.
add_library(kiln_device_abi INTERFACE)
target_include_directories(kiln_device_abi INTERFACE abi/include include)

# The overlay is portable IR like any kernel: the host's triple and ABI, and no optimisation yet.
file(GLOB device_headers CONFIGURE_DEPENDS include/kiln/*.hpp abi/include/abi/*.hpp overlay/*.hpp)
file(GLOB overlay_sources CONFIGURE_DEPENDS overlay/*.cpp)
foreach(source ${overlay_sources})
  cmake_path(GET source STEM name)
  add_custom_command(
    OUTPUT ${name}.bc
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/clang++ --gcc-install-dir=${KILN_GCC_DIRECTORY}
            -std=c++20 -O2 -Xclang -disable-llvm-passes -fno-math-errno
            -fno-exceptions -ffp-contract=off -Wall -Wextra -Werror -I${CMAKE_CURRENT_SOURCE_DIR}/include
            -I${CMAKE_CURRENT_SOURCE_DIR}/abi/include -emit-llvm -c ${source} -o ${name}.bc
    DEPENDS ${source} ${device_headers}
    VERBATIM)
  list(APPEND overlay_parts ${name}.bc)
endforeach()
add_custom_command(
  OUTPUT overlay.bc
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-link ${overlay_parts} -o overlay.bc
  DEPENDS ${overlay_parts}
  VERBATIM)
add_custom_target(kiln_overlay DEPENDS overlay.bc)

# Never built: it puts the overlay's sources in compile_commands.json, for clang-tidy and editors.
add_library(kiln_overlay_sources OBJECT EXCLUDE_FROM_ALL ${overlay_sources} lint/dialect.cpp)
set_source_files_properties(lint/dialect.cpp PROPERTIES COMPILE_OPTIONS "-fdeclspec;-w")
target_link_libraries(kiln_overlay_sources PRIVATE kiln_device_abi)

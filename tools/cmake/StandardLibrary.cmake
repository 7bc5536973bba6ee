# Kernels use the standard library of the user's GCC. Clang looks only in the system's folders, so it is told where.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(KILN_GXX ${CMAKE_CXX_COMPILER})
else()
  find_program(KILN_GXX g++ REQUIRED)
endif()

block(PROPAGATE KILN_GCC_DIRECTORY)
  execute_process(COMMAND ${KILN_GXX} -dumpfullversion OUTPUT_VARIABLE version
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  if(version VERSION_LESS 16)
    message(FATAL_ERROR "Kiln needs GCC 16 or later, and ${KILN_GXX} is ${version}")
  endif()
  execute_process(COMMAND ${KILN_GXX} -print-libgcc-file-name OUTPUT_VARIABLE libgcc
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(REAL_PATH ${libgcc} libgcc)
  cmake_path(GET libgcc PARENT_PATH KILN_GCC_DIRECTORY)
endblock()

add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,Clang>:--gcc-install-dir=${KILN_GCC_DIRECTORY}>)
add_link_options($<$<LINK_LANG_AND_ID:CXX,Clang>:--gcc-install-dir=${KILN_GCC_DIRECTORY}>)

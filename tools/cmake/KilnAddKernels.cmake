# kiln_add_kernels(<target> SOURCES <file>... [TARGETS <processor>...])
#
# Adds the files to the target and compiles them with kiln-c++. They keep every flag of the target,
# because only the compiler is swapped: kiln-launcher does that for the files marked here.
# With TARGETS, the kernels are compiled for those processors too, and the images are linked in.
function(kiln_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;TARGETS")
  if(NOT arg_SOURCES OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: kiln_add_kernels(<target> SOURCES <file>... [TARGETS <processor>...])")
  endif()
  get_property(kiln_cxx GLOBAL PROPERTY KILN_CXX)

  get_target_property(has_kernels ${target} KILN_HAS_KERNELS)
  if(NOT has_kernels)
    get_property(user_launcher TARGET ${target} PROPERTY CXX_COMPILER_LAUNCHER)
    set(launcher ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/kiln-launcher ${kiln_cxx} ${CMAKE_CXX_COMPILER} ${user_launcher})
    set_target_properties(${target} PROPERTIES KILN_HAS_KERNELS ON CXX_COMPILER_LAUNCHER "${launcher}")
    add_dependencies(${target} kiln::tool)
  endif()

  target_sources(${target} PRIVATE ${arg_SOURCES})
  # Source properties hold for every target in a directory, so the mark asks which target it is in.
  set_property(SOURCE ${arg_SOURCES} TARGET_DIRECTORY ${target} APPEND
               PROPERTY COMPILE_DEFINITIONS $<$<BOOL:$<TARGET_PROPERTY:KILN_HAS_KERNELS>>:__KILN__>)
  cmake_path(REPLACE_FILENAME kiln_cxx kiln OUTPUT_VARIABLE tool)
  set_property(SOURCE ${arg_SOURCES} TARGET_DIRECTORY ${target} APPEND PROPERTY OBJECT_DEPENDS ${tool})
  set_property(SOURCE ${arg_SOURCES} TARGET_DIRECTORY ${target} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
  set_property(SOURCE ${arg_SOURCES} TARGET_DIRECTORY ${target} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
  # The module flags that CMake would add are the other compiler's.
  set_property(SOURCE ${arg_SOURCES} TARGET_DIRECTORY ${target} PROPERTY CXX_SCAN_FOR_MODULES OFF)

  if(arg_TARGETS)
    _kiln_embed_images(${target} ${tool} ${arg_TARGETS})
  endif()
endfunction()

function(_kiln_embed_images target tool)
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "OBJECT_LIBRARY")
    message(FATAL_ERROR "kiln_add_kernels: TARGETS needs an executable or a library that is linked, and not '${target}'")
  endif()
  get_property(has_images TARGET ${target} PROPERTY KILN_TARGETS SET)
  set_property(TARGET ${target} APPEND PROPERTY KILN_TARGETS ${ARGN})
  if(has_images)
    return()
  endif()

  # The images come from the target's own objects, so they cannot be one of its sources.
  set(images ${CMAKE_CURRENT_BINARY_DIR}/${target}-$<CONFIG>.kiln.o)
  add_custom_command(
    TARGET ${target} PRE_LINK
    COMMAND ${tool} compile --quiet $<TARGET_OBJECTS:${target}> -o ${images}
            "--target=$<JOIN:$<TARGET_PROPERTY:${target},KILN_TARGETS>,;--target=>"
    COMMAND_EXPAND_LISTS VERBATIM)
  # Nothing refers to them, so in an archive they would be left behind.
  if(type STREQUAL "STATIC_LIBRARY")
    target_link_options(${target} INTERFACE $<BUILD_INTERFACE:${images}>)
  else()
    target_link_options(${target} PRIVATE ${images})
  endif()
endfunction()

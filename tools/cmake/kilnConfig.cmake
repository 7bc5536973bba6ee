if(TARGET kiln::kiln)
  return()
endif()

get_filename_component(_kiln_prefix ${CMAKE_CURRENT_LIST_DIR}/../../.. ABSOLUTE)
add_library(kiln::kiln SHARED IMPORTED GLOBAL)
set_target_properties(
  kiln::kiln
  PROPERTIES IMPORTED_LOCATION ${_kiln_prefix}/lib/libkiln.so
             INTERFACE_INCLUDE_DIRECTORIES ${_kiln_prefix}/include
             INTERFACE_COMPILE_FEATURES cxx_std_20)
add_executable(kiln::tool IMPORTED GLOBAL)
set_target_properties(kiln::tool PROPERTIES IMPORTED_LOCATION ${_kiln_prefix}/bin/kiln)
set_property(GLOBAL PROPERTY KILN_CXX ${_kiln_prefix}/bin/kiln-c++)
unset(_kiln_prefix)

include(${CMAKE_CURRENT_LIST_DIR}/KilnAddKernels.cmake)

# Fills the build tree with what the kiln executable looks for beside itself, and with a CMake package.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include/kiln ${PROJECT_BINARY_DIR}/lib/kiln)
file(GLOB public_headers CONFIGURE_DEPENDS compiler/job/include/kiln/* devicelibs/include/kiln/* runtime/include/kiln/*)
foreach(header ${public_headers})
  cmake_path(GET header FILENAME name)
  file(CREATE_LINK ${header} ${PROJECT_BINARY_DIR}/include/kiln/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK ${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR} ${PROJECT_BINARY_DIR}/lib/kiln/clang SYMBOLIC)

foreach(name kilnConfig.cmake KilnAddKernels.cmake kiln-launcher)
  configure_file(tools/cmake/${name} lib/cmake/kiln/${name} COPYONLY)
endforeach()
set_property(GLOBAL PROPERTY KILN_CXX ${PROJECT_BINARY_DIR}/bin/kiln-c++)
